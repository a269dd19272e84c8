; The first lane of each four is switched off, so its index is poison. The guard and the addresses must agree on it.
; RUN: ocelot-opt helpers,widen < %s | FileCheck %s
declare i32 @ocelot.special(i32)

define void @kernel_idle_leaders(ptr %data) {
  %x = call i32 @ocelot.special(i32 0)
  %column = and i32 %x, 3
  %is_first = icmp eq i32 %column, 0
  br i1 %is_first, label %end, label %rest
rest:
  %row = lshr i32 %x, 2
  %wide_row = zext i32 %row to i64
  %row_bytes = mul i64 %wide_row, 8
  %entry = getelementptr i8, ptr %data, i64 %row_bytes
  %start = load i64, ptr %entry
  %wide_column = zext i32 %column to i64
  %column_bytes = mul i64 %wide_column, 4
  %bytes = add i64 %start, %column_bytes
  %place = getelementptr i8, ptr %data, i64 %bytes
  store i32 %x, ptr %place
  br label %end
end:
  ret void
}
; CHECK-LABEL: define {{.*}} @kernel_idle_leaders.gang(
; CHECK:       [[STARTS:%.+]] = freeze <32 x i64>
; CHECK:       add <32 x i64> [[STARTS]],
