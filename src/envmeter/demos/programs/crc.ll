source_filename = "crc.c"

; Function Attrs: nounwind uwtable
define dso_local i32 @run(i32 noundef %0) #0 {
  %2 = alloca i32, align 4
  %3 = alloca i32, align 4
  %4 = alloca i32, align 4
  store i32 %0, i32* %2, align 4, !tbaa !5
  %5 = bitcast i32* %3 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %5) #2
  store i32 -1, i32* %3, align 4, !tbaa !5
  %6 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %6) #2
  store i32 0, i32* %4, align 4, !tbaa !5
  br label %7

7:                                                ; preds = %20, %1
  %8 = load i32, i32* %4, align 4, !tbaa !5
  %9 = load i32, i32* %2, align 4, !tbaa !5
  %10 = add nsw i32 %9, 5
  %11 = icmp slt i32 %8, %10
  br i1 %11, label %14, label %12

12:                                               ; preds = %7
  %13 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %13) #2
  br label %23

14:                                               ; preds = %7
  %15 = load i32, i32* %3, align 4, !tbaa !5
  %16 = load i32, i32* %4, align 4, !tbaa !5
  %17 = mul nsw i32 %16, 7
  %18 = trunc i32 %17 to i8
  %19 = call i32 @feed(i32 noundef %15, i8 noundef zeroext %18) #3
  store i32 %19, i32* %3, align 4, !tbaa !5
  br label %20

20:                                               ; preds = %14
  %21 = load i32, i32* %4, align 4, !tbaa !5
  %22 = add nsw i32 %21, 1
  store i32 %22, i32* %4, align 4, !tbaa !5
  br label %7, !llvm.loop !9

23:                                               ; preds = %12
  %24 = load i32, i32* %3, align 4, !tbaa !5
  %25 = xor i32 %24, -1
  %26 = lshr i32 %25, 1
  %27 = bitcast i32* %3 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %27) #2
  ret i32 %26
}

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #1

; Function Attrs: nounwind uwtable
define internal i32 @feed(i32 noundef %0, i8 noundef zeroext %1) #0 {
  %3 = alloca i32, align 4
  %4 = alloca i8, align 1
  %5 = alloca i32, align 4
  store i32 %0, i32* %3, align 4, !tbaa !5
  store i8 %1, i8* %4, align 1, !tbaa !12
  %6 = load i8, i8* %4, align 1, !tbaa !12
  %7 = zext i8 %6 to i32
  %8 = load i32, i32* %3, align 4, !tbaa !5
  %9 = xor i32 %8, %7
  store i32 %9, i32* %3, align 4, !tbaa !5
  %10 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %10) #2
  store i32 0, i32* %5, align 4, !tbaa !5
  br label %11

11:                                               ; preds = %28, %2
  %12 = load i32, i32* %5, align 4, !tbaa !5
  %13 = icmp slt i32 %12, 8
  br i1 %13, label %16, label %14

14:                                               ; preds = %11
  %15 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %15) #2
  br label %31

16:                                               ; preds = %11
  %17 = load i32, i32* %3, align 4, !tbaa !5
  %18 = and i32 %17, 1
  %19 = icmp ne i32 %18, 0
  br i1 %19, label %20, label %24

20:                                               ; preds = %16
  %21 = load i32, i32* %3, align 4, !tbaa !5
  %22 = lshr i32 %21, 1
  %23 = xor i32 %22, -306674912
  store i32 %23, i32* %3, align 4, !tbaa !5
  br label %27

24:                                               ; preds = %16
  %25 = load i32, i32* %3, align 4, !tbaa !5
  %26 = lshr i32 %25, 1
  store i32 %26, i32* %3, align 4, !tbaa !5
  br label %27

27:                                               ; preds = %24, %20
  br label %28

28:                                               ; preds = %27
  %29 = load i32, i32* %5, align 4, !tbaa !5
  %30 = add nsw i32 %29, 1
  store i32 %30, i32* %5, align 4, !tbaa !5
  br label %11, !llvm.loop !13

31:                                               ; preds = %14
  %32 = load i32, i32* %3, align 4, !tbaa !5
  ret i32 %32
}

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.end.p0i8(i64 immarg, i8* nocapture) #1

attributes #0 = { nounwind uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-builtins" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #1 = { argmemonly nofree nosync nounwind willreturn }
attributes #2 = { nounwind }
attributes #3 = { nobuiltin "no-builtins" }

!llvm.module.flags = !{!0, !1, !2, !3}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 7, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 1}
!5 = !{!6, !6, i64 0}
!6 = !{!"int", !7, i64 0}
!7 = !{!"omnipotent char", !8, i64 0}
!8 = !{!"Simple C/C++ TBAA"}
!9 = distinct !{!9, !10, !11}
!10 = !{!"llvm.loop.mustprogress"}
!11 = !{!"llvm.loop.unroll.disable"}
!12 = !{!7, !7, i64 0}
!13 = distinct !{!13, !10, !11}
