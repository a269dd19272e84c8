; A sum in the high word is done on the whole, unless the low word comes from elsewhere.
; RUN: ocelot-opt word-joins < %s | FileCheck %s

; CHECK:      [[SUM:%.+]] = add i64 %x, {{%.+}}
; CHECK-NEXT: store i64 [[SUM]]
; CHECK:      store i64 %mixed
define void @kernel(ptr %p, i64 %x, i64 %y, i32 %k) {
  %shifted = lshr i64 %x, 32
  %high = trunc i64 %shifted to i32
  %sum = add i32 %high, %k
  %wide = zext i32 %sum to i64
  %placed = shl i64 %wide, 32
  %low = trunc i64 %x to i32
  %own = zext i32 %low to i64
  %joined = or i64 %own, %placed
  store i64 %joined, ptr %p
  %other_low = trunc i64 %y to i32
  %other = zext i32 %other_low to i64
  %mixed = or i64 %other, %placed
  store i64 %mixed, ptr %p
  ret void
}
