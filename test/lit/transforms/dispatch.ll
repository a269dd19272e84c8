; A call through a pointer chooses among the functions of its type whose address is taken.
; RUN: ocelot-opt dispatch < %s | FileCheck %s
@table = global [3 x ptr] [ptr @first, ptr @second, ptr @other_type]

; CHECK-LABEL: define void @kernel(
; CHECK:       call i32 @ocelot.dispatch(i32 7, ptr %target)
; CHECK:       call void %target()
define void @kernel(ptr %p) {
  %target = load ptr, ptr %p
  %result = call i32 %target(i32 7)
  %direct = call i32 @only_called(i32 %result)
  call void %target()
  ret void
}

define internal i32 @first(i32 %x) #0 { ret i32 %x }
define internal i32 @second(i32 %x) #0 { ret i32 2 }
define internal i32 @only_called(i32 %x) #0 { ret i32 3 }
define internal i64 @other_type(i32 %x) #0 { ret i64 4 }

; CHECK-LABEL: define internal i32 @ocelot.dispatch(
; CHECK:       icmp eq ptr %1, @first
; CHECK:       call i32 @first(i32 %0)
; CHECK:       icmp eq ptr %1, @second
; CHECK:       call i32 @second(i32 %0)
; CHECK-NOT:   icmp
; CHECK:       call i32 %1(i32 %0)
attributes #0 = { "ocelot-ptx" }
