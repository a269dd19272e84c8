; A guarded access has a path without masks, and its masked path never stores whole vectors unchecked.
; RUN: ocelot-opt helpers,widen < %s | FileCheck %s
declare i32 @ocelot.special(i32)
declare i32 @ocelot.shuffle(i32, i32, i32)

define void @kernel_guarded(ptr %data) {
  %n = load i32, ptr %data
  %x = call i32 @ocelot.special(i32 0)
  %inside = icmp slt i32 %x, %n
  br i1 %inside, label %work, label %done
work:
  %index = zext i32 %x to i64
  %cell = getelementptr float, ptr %data, i64 %index
  %old = load float, ptr %cell
  %new = fadd float %old, 1.0
  store float %new, ptr %cell
  br label %done
done:
  ret void
}
; CHECK-LABEL: define {{.*}} @kernel_guarded.gang(
; CHECK-NOT:   icmp slt <32 x i32>
; CHECK:       unmasked:
; CHECK-NOT:   {{br|call}}
; CHECK:       load <32 x float>
; CHECK-NEXT:  fadd <32 x float>
; CHECK-NEXT:  store <32 x float>
; CHECK:       masked:
; CHECK:       call preserve_allcc void @ocelot.helper.store32(

define void @kernel_shuffle(ptr %data) {
  %x = call i32 @ocelot.special(i32 0)
  %lane = and i32 %x, 31
  %partner = xor i32 %lane, 1
  %square = mul i32 %x, %x
  %theirs = call i32 @ocelot.shuffle(i32 -1, i32 %square, i32 %partner)
  %cell = getelementptr i32, ptr %data, i32 %theirs
  store i32 0, ptr %cell
  ret void
}
; CHECK-LABEL: define {{.*}} @kernel_shuffle.gang(
; CHECK:       shufflevector <32 x i32> {{.*}}, <32 x i32> <i32 1, i32 0, i32 3, i32 2,
; CHECK:       @ocelot.routine.scatter
