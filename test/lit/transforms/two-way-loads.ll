; A load from one of two places in a variable becomes two loads, unless a place lies outside it.
; RUN: ocelot-opt two-way-loads < %s | FileCheck %s
@table = global [16 x double] zeroinitializer, align 8

; CHECK:      [[CLEAR:%.+]] = load double, ptr getelementptr (i8, ptr @table, i64 8)
; CHECK-NEXT: [[SET:%.+]] = load double, ptr getelementptr (i8, ptr @table, i64 72)
; CHECK-NEXT: [[IS_SET:%.+]] = icmp ne i32 %bit, 0
; CHECK-NEXT: select i1 [[IS_SET]], double [[SET]], double [[CLEAR]]
; CHECK:      load double, ptr %past
; CHECK-NEXT: load volatile double, ptr %inside
define void @kernel(ptr %out, i32 %quadrant) {
  %bit = and i32 %quadrant, 8
  %index = zext i32 %bit to i64
  %offset = mul i64 %index, 8
  %address = add i64 ptrtoint (ptr @table to i64), %offset
  %row = inttoptr i64 %address to ptr
  %inside = getelementptr i8, ptr %row, i64 8
  %past = getelementptr i8, ptr %row, i64 64
  %a = load double, ptr %inside
  %b = load double, ptr %past
  %c = load volatile double, ptr %inside
  ret void
}
