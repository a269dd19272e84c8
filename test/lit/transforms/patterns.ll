; Lanes that differ by constants, without a stride.
; RUN: ocelot-opt patterns < %s | FileCheck %s
; RUN: ocelot-opt patterns 16x2 < %s | FileCheck %s --check-prefix=ROWS
declare i32 @ocelot.special(i32)

define void @kernel(ptr %data) {
entry:
  %n = load i32, ptr %data
  %t = call i32 @ocelot.special(i32 0)
  %row = lshr i32 %t, 3
; CHECK: row: a + 0 0 0 0 0 0 0 0 1 1 1 1 1 1 1 1 2 2 2 2 2 2 2 2 3 3 3 3 3 3 3 3.
  %start = shl i32 %row, 3
  %column = sub i32 %t, %start
; CHECK: column: 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7.
  %third = udiv i32 %column, 3
; CHECK: third: 0 0 0 1 1 1 2 2 0 0 0 1 1 1 2 2 0 0 0 1 1 1 2 2 0 0 0 1 1 1 2 2.
  %phase = and i32 %row, 3
  %swizzled = xor i32 %column, %phase
; CHECK: swizzled: 0 1 2 3 4 5 6 7 1 0 3 2 5 4 7 6 2 3 0 1 6 7 4 5 3 2 1 0 7 6 5 4.
  %skipped = mul i32 %row, %n
  %index = add i32 %skipped, %column
; CHECK: index: a + 0 1 2 3 4 5 6 7 b + 0 1 2 3 4 5 6 7 c + 0 1 2 3 4 5 6 7 d + 0 1 2 3 4 5 6 7.
  %wide = sext i32 %index to i64
  %cell = getelementptr i32, ptr %data, i64 %wide
; CHECK: wide: a + 0 1 2 3 4 5 6 7 b + 0 {{.*}} 7, speculated
  %moved = add i32 %t, %n
  %half = lshr i32 %moved, 1
; CHECK: half: a + 0 0 1 1 2 2 {{.*}} 15 15, speculated
  %square = mul i32 %t, %t
; CHECK: square: none
  %y = call i32 @ocelot.special(i32 1)
  %pitch = mul i32 %t, 17
  %transposed = add i32 %pitch, %y
; ROWS: transposed: a + 0 17 34 {{.*}} 255 1 18 35 {{.*}} 256.
  br label %loop
loop:
  %walking = phi i32 [ %index, %entry ], [ %further, %loop ]
; CHECK: walking: a + 0 1 2 3 4 5 6 7 b + 0 {{.*}} 7.
  %parting = phi i32 [ %column, %entry ], [ %doubled, %loop ]
; CHECK: parting: a + 0 b + 1 c + 2 d + 3 e + 4 f + 5 g + 6 h + 7 a + 0
  %trips = phi i32 [ 0, %entry ], [ %next, %loop ]
  %further = add i32 %walking, %n
  %doubled = shl i32 %parting, 1
  %next = add i32 %trips, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
