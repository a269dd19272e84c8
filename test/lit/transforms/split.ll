; Only what a barrier separates from its use goes to the frame, and fixed fields are loaded again instead.
; RUN: ocelot-opt split < %s | FileCheck %s
declare void @ocelot.barrier(i32, i32, i1)

; CHECK-LABEL: define i32 @kernel(
; CHECK:       switch i32 %state
; CHECK-NEXT:    i32 2, label %[[RESUME:.+]]
; CHECK:       %kept = load <8 x i32>
; CHECK-NEXT:  %[[SLOT:.+]] = getelementptr i8, ptr %frame, i64 32
; CHECK-NEXT:  store <8 x i32> %kept, ptr %[[SLOT]]
; CHECK-NEXT:  %brief = load i32
; CHECK-NEXT:  store i32 %brief, ptr %votes
; CHECK-NEXT:  ret i32 2
; CHECK:       [[RESUME]]:
; CHECK-DAG:   %[[AGAIN:.+]] = getelementptr i8, ptr %frame, i64 32
; CHECK-DAG:   [[KEPT:%.+]] = load <8 x i32>, ptr %[[AGAIN]]
; CHECK-DAG:   [[FIXED:%.+]] = load ptr, ptr %block
; CHECK:       store <8 x i32> [[KEPT]], ptr [[FIXED]]
define i32 @kernel(ptr %thread, ptr %block, ptr %place, ptr %frame, ptr %votes, i32 %state) {
  br label %start
start:
  %fixed = load ptr, ptr %block, !invariant.load !{}
  %kept = load <8 x i32>, ptr %fixed
  %brief = load i32, ptr %fixed
  store i32 %brief, ptr %votes
  call void @ocelot.barrier(i32 0, i32 0, i1 true)
  store <8 x i32> %kept, ptr %fixed
  ret i32 0
}

; A loop's sum is updated where it lies, unless its old value is needed afterwards.
; CHECK-LABEL: define i32 @kernel_sums(
; CHECK:       %[[FIRST:.+]] = getelementptr i8, ptr %frame, i64 [[SUM:[0-9]+]]
; CHECK-NEXT:  store <8 x i32> zeroinitializer, ptr %[[FIRST]]
; CHECK:       %[[OWN:.+]] = getelementptr i8, ptr %frame, i64 [[OLD:[0-9]+]]
; CHECK-NEXT:  store <8 x i32> %old, ptr %[[OWN]]
; CHECK:       %sum.next = add
; CHECK-NEXT:  %[[SAME:.+]] = getelementptr i8, ptr %frame, i64 [[SUM]]
; CHECK-NEXT:  store <8 x i32> %sum.next, ptr %[[SAME]]
; CHECK:       %old.next = add
; CHECK-NEXT:  getelementptr i8, ptr %frame, i64 [[OLD]]
; CHECK-NEXT:  load <8 x i32>
define i32 @kernel_sums(ptr %thread, ptr %block, ptr %place, ptr %frame, ptr %votes, i32 %state) {
  br label %start
start:
  br label %loop
loop:
  %sum = phi <8 x i32> [ zeroinitializer, %start ], [ %sum.next, %loop ]
  %old = phi <8 x i32> [ splat (i32 1), %start ], [ %old.next, %loop ]
  call void @ocelot.barrier(i32 0, i32 0, i1 true)
  %sum.next = add <8 x i32> %sum, splat (i32 3)
  %old.next = add <8 x i32> %old, splat (i32 5)
  store <8 x i32> %old, ptr %votes
  %again = load i1, ptr %block
  br i1 %again, label %loop, label %done
done:
  ret i32 0
}
