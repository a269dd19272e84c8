; Where only a wrapping index could spoil a record's shape, its slow path is a call that copies cells.
; RUN: ocelot-opt helpers,widen < %s | FileCheck %s --implicit-check-not=routine.gather --implicit-check-not=routine.scatter
declare i32 @ocelot.special(i32)

define void @kernel(ptr %data) {
  %x = call i32 @ocelot.special(i32 0)
  %base = load i32, ptr %data
  %sum = add i32 %x, %base
  %index = sext i32 %sum to i64
  %bytes = mul i64 %index, 8
  %first = getelementptr i8, ptr %data, i64 %bytes
  %second = getelementptr i8, ptr %first, i64 4
  %a = load float, ptr %first
  %b = load float, ptr %second
  %product = fmul float %a, %b
  store float %product, ptr %first
  store float %a, ptr %second
  ret void
}
; CHECK-LABEL: define {{.*}} @kernel.gang(
; CHECK:       call {{.*}} @ocelot.routine.load.cells.
; CHECK:       call {{.*}} @ocelot.routine.store.cells.
