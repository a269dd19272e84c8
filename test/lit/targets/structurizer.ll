; Without the workaround, LLVM 22's structurizer hoists the `trunc`, and `kernel(true, true)` returns 12.
; Structured code means the same for one thread, so it runs on the host.
; RUN: ocelot-opt amdgpu-workarounds < %s | opt -mtriple=amdgcn-amd-amdhsa -passes=structurizecfg -S -o %t.ll
; RUN: grep Flow %t.ll && grep -v '^target ' %t.ll | llc -relocation-model=pic -filetype=obj -o %t.o
; RUN: cc %t.o -o %t && %t | FileCheck %s
; CHECK: 99 99 12 99

define i32 @kernel(i1 %outer, i1 %inner, i64 %wide) {
entry:
  br i1 %outer, label %between, label %narrow
between:
  br label %test
test:
  br i1 %inner, label %narrow, label %join
narrow:
  %low = trunc i64 %wide to i32
  br label %join
join:
  %result = phi i32 [ 12, %test ], [ %low, %narrow ]
  ret i32 %result
}

@format = constant [13 x i8] c"%d %d %d %d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @main() {
  %a = call i32 @kernel(i1 false, i1 false, i64 99)
  %b = call i32 @kernel(i1 false, i1 true, i64 99)
  %c = call i32 @kernel(i1 true, i1 false, i64 99)
  %d = call i32 @kernel(i1 true, i1 true, i64 99)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d)
  ret i32 0
}
