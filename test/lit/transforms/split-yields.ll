; A loop that seldom yields keeps its values in registers, and uses the frame only when it does yield.
; RUN: ocelot-opt split < %s | FileCheck %s
declare void @ocelot.yield(i32, i64)

; CHECK:      loop:
; CHECK-NOT:  {{load|store}}
; CHECK:      br i1 %is_due
; CHECK:      store <8 x i32> %next
; CHECK-NEXT: ret i32 2
; CHECK:      load <8 x i32>
define i32 @kernel(ptr %thread, ptr %block, ptr %place, ptr %frame, ptr %votes, i32 %state) {
  br label %start
start:
  br label %loop
loop:
  %sum = phi <8 x i32> [ zeroinitializer, %start ], [ %next, %again ]
  %next = add <8 x i32> %sum, splat (i32 1)
  %first = extractelement <8 x i32> %next, i32 0
  %is_due = icmp eq i32 %first, 32
  br i1 %is_due, label %due, label %again
due:
  call void @ocelot.yield(i32 0, i64 0)
  br label %again
again:
  br i1 poison, label %loop, label %done
done:
  ret i32 0
}
