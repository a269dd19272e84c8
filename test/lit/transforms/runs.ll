; Addresses that are known only at run time are tested before they are gathered, or updated one by one.
; RUN: ocelot-opt helpers,widen < %s | FileCheck %s
declare i32 @ocelot.special(i32)

define void @kernel_stride(ptr %data) {
  %step = load i32, ptr %data
  %x = call i32 @ocelot.special(i32 0)
  %index = mul i32 %x, %step
  %long = sext i32 %index to i64
  %place = getelementptr float, ptr %data, i64 %long
  %old = load float, ptr %place
  %new = fadd float %old, %old
  store float %new, ptr %place
  ret void
}
; CHECK-LABEL: define {{.*}} @kernel_stride.gang(
; CHECK:       icmp ne <32 x i32>
; CHECK:       load <32 x float>
; CHECK:       store <32 x float>
; CHECK:       call {{.*}} @ocelot.routine.scatter.runs.1x32.32.by4(

define void @kernel_sums(ptr %data) {
  %x = call i32 @ocelot.special(i32 0)
  %long = zext i32 %x to i64
  %place = getelementptr float, ptr %data, i64 %long
  %old = atomicrmw fadd ptr %place, float 1.0 monotonic
  ret void
}
; CHECK-LABEL: define {{.*}} @ocelot.routine.red.
; CHECK:       fadd <4 x float>
; CHECK:       cmpxchg ptr {{.*}}, i128

define void @kernel_halves(ptr %data) {
  %x = call i32 @ocelot.special(i32 0)
  %long = zext i32 %x to i64
  %own = getelementptr i16, ptr %data, i64 %long
  %start = load i16, ptr %own
  %offset = zext i16 %start to i64
  %first = getelementptr i16, ptr %data, i64 %offset
  %second = getelementptr i8, ptr %first, i64 2
  %low = load i16, ptr %first
  %high = load i16, ptr %second
  %sum = add i16 %low, %high
  store i16 %sum, ptr %own
  ret void
}
; CHECK-LABEL: define {{.*}} @kernel_halves.gang(
; CHECK:       [[HIGH:%.+]] = lshr <32 x i32> {{.*}}, splat (i32 16)
; CHECK-NEXT:  trunc <32 x i32> [[HIGH]] to <32 x i16>
