; An access needs the lanes in step if it may touch what an earlier one has since the last barrier.
; RUN: ocelot-opt conflicts < %s | FileCheck %s
declare void @ocelot.barrier(i32, i32, i1)

; CHECK-LABEL: @kernel_in_place(
; CHECK: store i32 %value, ptr %to, align 4, !ocelot.lockstep
define void @kernel_in_place(ptr %params) {
  %a = load i64, ptr %params, !invariant.load !0
  %second = getelementptr i8, ptr %params, i64 8
  %b = load i64, ptr %second, !invariant.load !0
  %from = inttoptr i64 %a to ptr
  %value = load i32, ptr %from
  %next = add i64 %a, 4
  %to = inttoptr i64 %next to ptr
  store i32 %value, ptr %to
  ret void
}

; CHECK-LABEL: @kernel_copying(
; CHECK: load i32, ptr %other, align 4, !ocelot.lockstep
declare ptr @ocelot.shared.window()
declare void @builtin_copy_piece(ptr, ptr, i32)
define void @kernel_copying(ptr %params) {
  %from = load ptr, ptr %params, !invariant.load !0
  %to = call ptr @ocelot.shared.window()
  call void @builtin_copy_piece(ptr %to, ptr %from, i32 16)
  %other = getelementptr i8, ptr %to, i64 16
  %value = load i32, ptr %other
  ret void
}

; CHECK-LABEL: @kernel_after_barrier(
; CHECK: store i32 %value, ptr %to, align 4{{$}}
define void @kernel_after_barrier(ptr %params) {
  %a = load i64, ptr %params, !invariant.load !0
  %second = getelementptr i8, ptr %params, i64 8
  %b = load i64, ptr %second, !invariant.load !0
  %from = inttoptr i64 %a to ptr
  %value = load i32, ptr %from
  call void @ocelot.barrier(i32 0, i32 0, i1 true)
  %next = add i64 %a, 4
  %to = inttoptr i64 %next to ptr
  store i32 %value, ptr %to
  ret void
}

; CHECK-LABEL: @kernel_two_arguments(
; CHECK: store i32 %value, ptr %to, align 4{{$}}
define void @kernel_two_arguments(ptr %params) {
  %a = load i64, ptr %params, !invariant.load !0
  %second = getelementptr i8, ptr %params, i64 8
  %b = load i64, ptr %second, !invariant.load !0
  %from = inttoptr i64 %a to ptr
  %value = load i32, ptr %from
  %next = add i64 %b, 4
  %to = inttoptr i64 %next to ptr
  store i32 %value, ptr %to
  ret void
}

; CHECK-LABEL: @kernel_old_target(
; CHECK: store i32 %value, ptr %to, align 4, !ocelot.lockstep
define void @kernel_old_target(ptr %params) "ocelot-in-step" {
  %a = load i64, ptr %params, !invariant.load !0
  %second = getelementptr i8, ptr %params, i64 8
  %b = load i64, ptr %second, !invariant.load !0
  %from = inttoptr i64 %a to ptr
  %value = load i32, ptr %from
  %next = add i64 %b, 4
  %to = inttoptr i64 %next to ptr
  store i32 %value, ptr %to
  ret void
}

!0 = !{}
