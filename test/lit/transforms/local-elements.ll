; A local variable is reached through offsets, in one size, unless its address escapes.
; RUN: ocelot-opt local-elements < %s | FileCheck %s

; CHECK-LABEL: @kernel_choice(
; CHECK:       [[OFFSET:%.+]] = phi i64 [ 0, %entry ], [ 8, %other ]
; CHECK-NEXT:  [[PLACE:%.+]] = getelementptr i8, ptr %array, i64 [[OFFSET]]
; CHECK-NEXT:  store i32 1, ptr [[PLACE]]
define void @kernel_choice(i1 %test) {
entry:
  %array = alloca [16 x i8], align 4
  br i1 %test, label %other, label %join
other:
  %third = getelementptr i8, ptr %array, i64 8
  br label %join
join:
  %place = phi ptr [ %array, %entry ], [ %third, %other ]
  store i32 1, ptr %place
  ret void
}

; CHECK-LABEL:   @kernel_sizes(
; CHECK-COUNT-2: store i32
; CHECK:         and i64 %index, -4
; CHECK:         [[WORD:%.+]] = load i32
; CHECK-NEXT:    lshr i32 [[WORD]]
define i8 @kernel_sizes(i64 %index, double %number) {
  %array = alloca [16 x i8], align 8
  store double %number, ptr %array
  %place = getelementptr i8, ptr %array, i64 %index
  %byte = load i8, ptr %place
  ret i8 %byte
}

; CHECK-LABEL: @kernel_escape(
; CHECK:       store double
; CHECK:       load i8
define i8 @kernel_escape(i1 %test, ptr %other, double %number) {
  %array = alloca [16 x i8], align 8
  store double %number, ptr %array
  %place = select i1 %test, ptr %array, ptr %other
  %byte = load i8, ptr %place
  ret i8 %byte
}
