; Records whose addresses have a pattern move in whole pieces, and are not gathered.
; RUN: ocelot-opt helpers,widen < %s | FileCheck %s --implicit-check-not=@ocelot.routine.gather
declare i32 @ocelot.special(i32)

; A copy needs no permutation, whatever constants its address is made of.
define void @kernel_copy(ptr %data) {
  %x = call i32 @ocelot.special(i32 0)
  %index = zext i32 %x to i64
  %bytes = mul i64 %index, 8
  %root = getelementptr i8, ptr %data, i64 %bytes
  %beside = getelementptr i8, ptr %root, i64 4
  %first = getelementptr i8, ptr %root, i64 4096
  %second = getelementptr i8, ptr %first, i64 4
  %a = load float, ptr %first
  %b = load float, ptr %second
  store float %a, ptr %root
  store float %b, ptr %beside
  ret void
}
; CHECK-LABEL:   define {{.*}} @kernel_copy.gang(
; CHECK-COUNT-8: load <8 x float>
; CHECK-NOT:     shufflevector
; CHECK-COUNT-8: store <8 x float>

; Three fields, of which the sum is stored for every second lane.
define void @kernel_three(ptr %data) {
  %x = call i32 @ocelot.special(i32 0)
  %index = zext i32 %x to i64
  %bytes = mul i64 %index, 12
  %first = getelementptr i8, ptr %data, i64 %bytes
  %a = load i32, ptr %first
  %second = getelementptr i8, ptr %first, i64 4
  %b = load i32, ptr %second
  %third = getelementptr i8, ptr %first, i64 8
  %c = load i32, ptr %third
  %ab = add i32 %a, %b
  %sum = add i32 %ab, %c
  %odd = and i32 %x, 1
  %is_even = icmp eq i32 %odd, 0
  br i1 %is_even, label %write, label %done
write:
  %pair = lshr i64 %index, 1
  %cell = getelementptr i32, ptr %data, i64 %pair
  store i32 %sum, ptr %cell
  br label %done
done:
  ret void
}
; CHECK-LABEL:    define {{.*}} @kernel_three.gang(
; CHECK-COUNT-12: load <{{4|8}} x i32>
; CHECK-COUNT-2:  store <8 x i32>

; Lanes that share an address share a load.
define void @kernel_shared_rows(ptr %data) {
  %x = call i32 @ocelot.special(i32 0)
  %row = lshr i32 %x, 4
  %index = zext i32 %row to i64
  %cell = getelementptr [100 x i32], ptr %data, i64 %index
  %value = load i32, ptr %cell
  %own = zext i32 %x to i64
  %out = getelementptr i32, ptr %data, i64 %own
  store i32 %value, ptr %out
  ret void
}
; CHECK-LABEL:   define {{.*}} @kernel_shared_rows.gang(
; CHECK-COUNT-2: load i32, ptr {{.*}}, align 1
; CHECK:         store <32 x i32>
