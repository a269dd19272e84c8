; The fields of a record move together, whatever constants its address is made of.
; RUN: ocelot-opt helpers,widen < %s | FileCheck %s --implicit-check-not=@ocelot.gather
declare i32 @ocelot.special(i32)

define void @kernel_offset(ptr %data) {
  %x = call i32 @ocelot.special(i32 0)
  %index = zext i32 %x to i64
  %bytes = mul i64 %index, 8
  %root = getelementptr i8, ptr %data, i64 %bytes
  %first = getelementptr i8, ptr %root, i64 4096
  %second = getelementptr i8, ptr %first, i64 4
  %a = load float, ptr %first
  %b = load float, ptr %second
  store float %b, ptr %first
  store float %a, ptr %second
  ret void
}
; CHECK-LABEL: define {{.*}} @kernel_offset.gang(
; CHECK:       load <64 x float>
; CHECK:       store <64 x float>
