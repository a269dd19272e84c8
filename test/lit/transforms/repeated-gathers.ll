; What each iteration of an outer loop gathers again is kept in a local array, unless the loop may change it.
; RUN: ocelot-opt repeated-gathers < %s | FileCheck %s
declare i32 @ocelot.special(i32) memory(none) nounwind willreturn

; CHECK:      [[COPY:%.+]] = alloca [{{[0-9]+}} x float]
; CHECK-NOT:  alloca
; CHECK:      [[IS_KEPT:%.+]] = icmp ult i64 [[VISIT:%.+]], {{%.+}}
; CHECK-NEXT: br i1 [[IS_KEPT]]
; CHECK:      getelementptr float, ptr [[COPY]], i64 [[VISIT]]
; CHECK:      [[FRESH:%.+]] = load float, {{.*}} !ocelot.read_only
; CHECK:      store float [[FRESH]]
; CHECK:      %written = load float, ptr %in_row
; CHECK:      %moving = load float, ptr %further
define void @kernel(ptr %rows, ptr %out, i64 %length) {
entry:
  %thread = call i32 @ocelot.special(i32 0)
  %index = zext i32 %thread to i64
  %row = getelementptr [100 x float], ptr %rows, i64 %index
  br label %outer
outer:
  %c = phi i64 [ 0, %entry ], [ %next_c, %latch ]
  br label %inner
inner:
  %d = phi i64 [ 0, %outer ], [ %next_d, %inner ]
  %in_row = getelementptr float, ptr %row, i64 %d
  %fixed = load float, ptr %in_row, !ocelot.read_only !{}
  store float %fixed, ptr %out
  %written = load float, ptr %in_row
  %further = getelementptr float, ptr %in_row, i64 %c
  %moving = load float, ptr %further, !ocelot.read_only !{}
  %sum = fadd float %written, %moving
  store float %sum, ptr %rows
  %next_d = add i64 %d, 1
  %more_d = icmp ult i64 %next_d, %length
  br i1 %more_d, label %inner, label %latch
latch:
  %next_c = add i64 %c, 1
  %more_c = icmp ult i64 %next_c, 24
  br i1 %more_c, label %outer, label %end
end:
  ret void
}
