; A nested branch gets its own join if that saves blends.
; RUN: ocelot-opt join-separation < %s | FileCheck %s

; CHECK-LABEL: @kernel(
; CHECK:       br i1 %b, label %store, label %join
; CHECK:       join:
; CHECK-NEXT:  br label %end
; CHECK:       phi i32 [ 0, %entry ], [ %x, %join ]
define void @kernel(ptr %p, i1 %a, i1 %b) {
entry:
  br i1 %a, label %outer, label %end
outer:
  %x = load i32, ptr %p
  br i1 %b, label %store, label %end
store:
  store i32 1, ptr %p
  br label %end
end:
  %result = phi i32 [ 0, %entry ], [ %x, %outer ], [ %x, %store ]
  store i32 %result, ptr %p
  ret void
}

; CHECK-LABEL: @kernel_with_three_values(
; CHECK-NOT:   join:
define void @kernel_with_three_values(ptr %p, i1 %a, i1 %b) {
entry:
  br i1 %a, label %outer, label %end
outer:
  br i1 %b, label %inner, label %end
inner:
  br label %end
end:
  %result = phi i32 [ 0, %entry ], [ 1, %outer ], [ 2, %inner ]
  store i32 %result, ptr %p
  ret void
}
