; A loop that can observe another thread yields, unless it is sure to end soon. The kinds are those of OcelotLoop:
; 0 works, 1 sleeps, 2 retries, 3 spins and 4 blocks.
; RUN: ocelot-opt yields < %s | FileCheck %s --implicit-check-not='call void @ocelot.yield' --implicit-check-not='call void @ocelot.observe'
declare void @ocelot.observe()
declare i64 @ocelot.clock()

; CHECK-LABEL: @polls(
; CHECK:       call void @ocelot.yield(i32 4, i64 %iterations)
define void @polls(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %seen = load volatile i32, ptr %p
  %again = icmp eq i32 %seen, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @polls_plainly(
; CHECK:       call void @ocelot.yield(i32 4, i64 %iterations)
define void @polls_plainly(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %seen = load i32, ptr %p
  %again = icmp eq i32 %seen, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @locks(
; CHECK:       call void @ocelot.yield(i32 4, i64 %iterations)
define void @locks(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %old = atomicrmw xchg ptr %p, i32 1 monotonic
  %again = icmp ne i32 %old, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @gives_up(
; CHECK:       call void @ocelot.yield(i32 3, i64 %iterations)
define void @gives_up(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %iteration = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %iteration, 1
  %seen = load volatile i32, ptr %p
  %is_clear = icmp eq i32 %seen, 0
  %is_patient = icmp ult i32 %next, %n
  %again = and i1 %is_clear, %is_patient
  br i1 %again, label %loop, label %done
done:
  ret void
}

; These two get on by themselves, so they must never be taken for a deadlock.
; CHECK-LABEL: @takes_tickets(
; CHECK:       call void @ocelot.yield(i32 2, i64 %iterations)
define void @takes_tickets(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %ticket = atomicrmw add ptr %p, i32 1 monotonic
  %again = icmp ult i32 %ticket, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @counts_in_memory(
; CHECK:       call void @ocelot.yield(i32 2, i64 %iterations)
define void @counts_in_memory(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %seen = load volatile i32, ptr %p
  %more = add i32 %seen, 1
  store volatile i32 %more, ptr %p
  %again = icmp ult i32 %more, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; So do these: one follows a list through memory, and the other raises the flag itself in the end.
; CHECK-LABEL: @follows_links(
; CHECK:       call void @ocelot.yield(i32 2, i64 %iterations)
define void @follows_links(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %node = load volatile ptr, ptr %p
  %next = load volatile ptr, ptr %node
  store volatile ptr %next, ptr %p
  %again = icmp ne ptr %next, null
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @ends_its_own_wait(
; CHECK:       call void @ocelot.yield(i32 3, i64 %iterations)
define void @ends_its_own_wait(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %now = call i64 @ocelot.clock()
  %is_late = icmp ugt i64 %now, 1000
  br i1 %is_late, label %raise, label %look
raise:
  store volatile i32 1, ptr %p
  br label %look
look:
  %seen = load volatile i32, ptr %p
  %again = icmp eq i32 %seen, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @tallies_its_tries(
; CHECK:       call void @ocelot.yield(i32 3, i64 %iterations)
define void @tallies_its_tries(ptr %p, ptr %tries) {
entry:
  br label %loop
loop:
  %unused = atomicrmw add ptr %tries, i32 1 monotonic
  %seen = load volatile i32, ptr %p
  %again = icmp eq i32 %seen, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @withdraws_its_claim(
; CHECK:       atomicrmw sub
; CHECK-NEXT:  call void @ocelot.yield(i32 2, i64 %iterations)
; CHECK:       atomicrmw add
define void @withdraws_its_claim(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %unused = atomicrmw sub ptr %p, i32 1 monotonic
  %taken = atomicrmw add ptr %p, i32 1 monotonic
  %again = icmp uge i32 %taken, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @waits_for_a_change(
; CHECK:       call void @ocelot.yield(i32 2, i64 %iterations)
define void @waits_for_a_change(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %expected = phi i32 [ 0, %entry ], [ %old, %loop ]
  %new = mul i32 %expected, 3
  %pair = cmpxchg ptr %p, i32 %expected, i32 %new monotonic monotonic
  %old = extractvalue { i32, i1 } %pair, 0
  %again = icmp eq i32 %old, %expected
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @sleeps(
; CHECK:       call void @ocelot.yield(i32 1, i64 %iterations)
define void @sleeps(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %now = call i64 @ocelot.clock()
  %again = icmp ult i64 %now, 1000
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @samples(
; CHECK:       call void @ocelot.yield(i32 0, i64 %iterations)
define void @samples(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %iteration = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %iteration, 1
  call void @ocelot.observe()
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @retries_a_swap(
define void @retries_a_swap(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %expected = phi i32 [ 0, %entry ], [ %old, %loop ]
  %new = mul i32 %expected, 3
  %pair = cmpxchg ptr %p, i32 %expected, i32 %new monotonic monotonic
  %old = extractvalue { i32, i1 } %pair, 0
  %again = icmp ne i32 %old, %expected
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @counts_to_ten(
define void @counts_to_ten(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %iteration = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %iteration, 1
  %seen = load volatile i32, ptr %p
  %again = icmp ult i32 %next, 10
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @halves(
define void @halves(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %step = phi i32 [ %n, %entry ], [ %half, %loop ]
  %half = lshr i32 %step, 1
  %seen = load volatile i32, ptr %p
  %again = icmp ne i32 %half, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @observes_nothing(
define void @observes_nothing(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %iteration = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %iteration, 1
  store i32 %iteration, ptr %p
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; The clock is not read unless the wait lasts.
; CHECK-LABEL: @backs_off(
; CHECK-NOT:   @ocelot.clock
; CHECK:       load volatile
; CHECK:       %now = call i64 @ocelot.clock()
; CHECK:       %[[START:.+]] = select i1 %{{.+}}, i64 %now, i64
; CHECK-NEXT:  sub i64 %now, %[[START]]
; CHECK:       call void @ocelot.yield(i32 3,
define void @backs_off(ptr %p) {
entry:
  %start = call i64 @ocelot.clock()
  br label %loop
loop:
  %seen = load volatile i32, ptr %p
  %again = icmp eq i32 %seen, 0
  br i1 %again, label %pause, label %done
pause:
  %now = call i64 @ocelot.clock()
  %elapsed = sub i64 %now, %start
  %is_late = icmp ugt i64 %elapsed, 1000
  br i1 %is_late, label %done, label %loop
done:
  ret void
}
