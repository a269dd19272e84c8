; Four sums do not fit in AVX2's registers beside their factors, so they are computed two at a time.
; RUN: ocelot-opt register-tiles < %s | FileCheck %s
declare i32 @ocelot.special(i32)
declare float @llvm.fma.f32(float, float, float)
declare void @use(float, float, float, float)

define void @kernel(ptr %data) {
  %t = call i32 @ocelot.special(i32 0)
  %x = sitofp i32 %t to float
  call void @use(float %x, float %x, float %x, float %x)
  %p = load float, ptr %data
  %a0 = fadd float %x, %p
  %b0 = fsub float %x, %p
  %c0 = fmul float %x, %p
  %d0 = fdiv float %x, %p
  %a1 = call float @llvm.fma.f32(float %x, float %p, float %a0)
  %b1 = call float @llvm.fma.f32(float %x, float %p, float %b0)
  %c1 = call float @llvm.fma.f32(float %x, float %p, float %c0)
  %d1 = call float @llvm.fma.f32(float %x, float %p, float %d0)
  %a2 = call float @llvm.fma.f32(float %x, float %p, float %a1)
  %b2 = call float @llvm.fma.f32(float %x, float %p, float %b1)
  %c2 = call float @llvm.fma.f32(float %x, float %p, float %c1)
  %d2 = call float @llvm.fma.f32(float %x, float %p, float %d1)
  %a3 = call float @llvm.fma.f32(float %x, float %p, float %a2)
  %b3 = call float @llvm.fma.f32(float %x, float %p, float %b2)
  %c3 = call float @llvm.fma.f32(float %x, float %p, float %c2)
  %d3 = call float @llvm.fma.f32(float %x, float %p, float %d2)
  call void @use(float %a3, float %b3, float %c3, float %d3)
  ret void
}
; CHECK:      %p = load
; CHECK-NEXT: %a0 =
; CHECK-NEXT: %b0 =
; CHECK-NEXT: %a1 =
; CHECK:      %b3 =
; CHECK-NEXT: %c0 =
; CHECK:      %d3 =
; CHECK-NEXT: call void @use
