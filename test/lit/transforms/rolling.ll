; A long stretch of arithmetic becomes a loop, whose results a later one reads in place. A short one stays.
; RUN: ocelot-opt rolling < %s | FileCheck %s
define void @kernel(ptr %data, i32 %mask) {
  %a = load <32 x float>, ptr %data
  %lanes = bitcast i32 %mask to <32 x i1>
  %b = fmul <32 x float> %a, %a
  %c = fadd <32 x float> %b, splat (float 2.0)
  %d = fmul <32 x float> %c, %a
  %e = fsub <32 x float> %d, %b
  %f = fdiv <32 x float> %e, %c
  %g = select <32 x i1> %lanes, <32 x float> %f, <32 x float> %a
  store <32 x float> %g, ptr %data
  %h = fmul <32 x float> %g, %g
  %i = fadd <32 x float> %h, %g
  %j = fmul <32 x float> %i, %h
  %k = fadd <32 x float> %j, %i
  %l = fmul <32 x float> %k, %j
  store <32 x float> %l, ptr %data
  %m = fneg <32 x float> %l
  store <32 x float> %m, ptr %data
  ret void
}
; CHECK:      store <32 x float> %a, ptr
; CHECK:      [[LANE:%.+]] = phi i64
; CHECK:      fadd <4 x float> {{.*}}, splat (float 2.0
; CHECK:      lshr i32 %mask
; CHECK:      select <4 x i1>
; CHECK-NEXT: getelementptr float, ptr [[G:%.+]], i64 [[LANE]]
; CHECK:      load <32 x float>, ptr [[G]]
; CHECK-NEXT: store <32 x float> {{.*}}, ptr %data
; CHECK-NOT:  store
; CHECK:      getelementptr float, ptr [[G]]
; CHECK-NEXT: load <4 x float>
; CHECK:      fneg <32 x float>
