; A lookup of one plain texel becomes a load, and the lookups that are left take one call for each gang.
; RUN: ocelot-opt direct-texels < %s | FileCheck %s
; RUN: ocelot-opt helpers,widen < %s | FileCheck %s --check-prefix=WIDE --implicit-check-not='@ocelot_rt_texture('
declare i32 @ocelot.special(i32) memory(none) nounwind willreturn
declare void @ocelot.texture(i64, i32, i32, i32, i32, ptr)
declare ptr @ocelot.surface(i64, i32, i32, i32, i32, i32)

; Only a byte of the first channel is used, so the texture is expected to have one channel of one byte.
; CHECK-LABEL: @kernel_whole(
; CHECK:       @ocelot_rt_images
; CHECK:       icmp eq i32 {{%.+}}, 257
; CHECK:       [[X:%.+]] = add i32 %x, -2
; CHECK:       icmp ult i32 [[X]]
; CHECK:       load i8
; CHECK:       call void @ocelot.texture(
; CHECK:       phi i32
define void @kernel_whole(ptr %p) {
  %lookup = alloca [15 x i32]
  %handle = load i64, ptr %p
  %x = call i32 @ocelot.special(i32 0)
  %converted = sitofp i32 %x to float
  %left = fsub float %converted, 1.5
  %bits = bitcast float %left to i32
  call void @ocelot.texture(i64 %handle, i32 1, i32 %bits, i32 0, i32 0, ptr %lookup)
  %red = load i32, ptr %lookup
  %byte = trunc i32 %red to i8
  store i8 %byte, ptr %p
  ret void
}

; This sum is rounded, perhaps up to the next texel.
; CHECK-LABEL: @kernel_rounded(
; CHECK-NOT:   br
; CHECK:       ret void
; WIDE-LABEL:  define {{.*}}@kernel_rounded.
; WIDE:        call void @ocelot_rt_texture_x{{[0-9]+}}(i64 {{%.+}}, i32 1, i64 4294967295, i32 32,
; WIDE-NEXT:   load <32 x i32>
define void @kernel_rounded(ptr %p) {
  %lookup = alloca [15 x i32]
  %handle = load i64, ptr %p
  %x = call i32 @ocelot.special(i32 0)
  %converted = sitofp i32 %x to float
  %right = fadd float %converted, 0x3FEFFFFFE0000000
  %bits = bitcast float %right to i32
  call void @ocelot.texture(i64 %handle, i32 1, i32 %bits, i32 0, i32 0, ptr %lookup)
  %red = load i32, ptr %lookup
  store i32 %red, ptr %p
  ret void
}

; Outside the surface, the service ends the kernel.
; CHECK-LABEL: @kernel_surface(
; CHECK:       store i32 %x
; CHECK:       call ptr @ocelot.surface(
; CHECK-NOT:   store
define void @kernel_surface(ptr %p) {
  %handle = load i64, ptr %p
  %x = call i32 @ocelot.special(i32 0)
  %byte = shl i32 %x, 2
  %texel = call ptr @ocelot.surface(i64 %handle, i32 2049, i32 %byte, i32 0, i32 0, i32 4)
  store i32 %x, ptr %texel
  ret void
}
