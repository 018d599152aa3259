source_filename = "quicksort.c"

; Function Attrs: nounwind uwtable
define dso_local i32 @run(i32 noundef %0) #0 {
  %2 = alloca i32, align 4
  %3 = alloca [40 x i32], align 16
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  %7 = alloca i32, align 4
  store i32 %0, i32* %2, align 4, !tbaa !5
  %8 = bitcast [40 x i32]* %3 to i8*
  call void @llvm.lifetime.start.p0i8(i64 160, i8* %8) #2
  %9 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %9) #2
  %10 = load i32, i32* %2, align 4, !tbaa !5
  %11 = srem i32 %10, 20
  %12 = add nsw i32 20, %11
  store i32 %12, i32* %4, align 4, !tbaa !5
  %13 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %13) #2
  store i32 0, i32* %5, align 4, !tbaa !5
  %14 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %14) #2
  store i32 0, i32* %6, align 4, !tbaa !5
  br label %15

15:                                               ; preds = %31, %1
  %16 = load i32, i32* %6, align 4, !tbaa !5
  %17 = load i32, i32* %4, align 4, !tbaa !5
  %18 = icmp slt i32 %16, %17
  br i1 %18, label %21, label %19

19:                                               ; preds = %15
  %20 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %20) #2
  br label %34

21:                                               ; preds = %15
  %22 = load i32, i32* %6, align 4, !tbaa !5
  %23 = mul nsw i32 %22, 37
  %24 = load i32, i32* %2, align 4, !tbaa !5
  %25 = mul nsw i32 %24, 11
  %26 = add nsw i32 %23, %25
  %27 = srem i32 %26, 101
  %28 = load i32, i32* %6, align 4, !tbaa !5
  %29 = sext i32 %28 to i64
  %30 = getelementptr inbounds [40 x i32], [40 x i32]* %3, i64 0, i64 %29
  store i32 %27, i32* %30, align 4, !tbaa !5
  br label %31

31:                                               ; preds = %21
  %32 = load i32, i32* %6, align 4, !tbaa !5
  %33 = add nsw i32 %32, 1
  store i32 %33, i32* %6, align 4, !tbaa !5
  br label %15, !llvm.loop !9

34:                                               ; preds = %19
  %35 = getelementptr inbounds [40 x i32], [40 x i32]* %3, i64 0, i64 0
  %36 = load i32, i32* %4, align 4, !tbaa !5
  %37 = sub nsw i32 %36, 1
  call void @sort(i32* noundef %35, i32 noundef 0, i32 noundef %37) #3
  %38 = bitcast i32* %7 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %38) #2
  store i32 0, i32* %7, align 4, !tbaa !5
  br label %39

39:                                               ; preds = %54, %34
  %40 = load i32, i32* %7, align 4, !tbaa !5
  %41 = load i32, i32* %4, align 4, !tbaa !5
  %42 = icmp slt i32 %40, %41
  br i1 %42, label %45, label %43

43:                                               ; preds = %39
  %44 = bitcast i32* %7 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %44) #2
  br label %57

45:                                               ; preds = %39
  %46 = load i32, i32* %7, align 4, !tbaa !5
  %47 = sext i32 %46 to i64
  %48 = getelementptr inbounds [40 x i32], [40 x i32]* %3, i64 0, i64 %47
  %49 = load i32, i32* %48, align 4, !tbaa !5
  %50 = load i32, i32* %7, align 4, !tbaa !5
  %51 = mul nsw i32 %49, %50
  %52 = load i32, i32* %5, align 4, !tbaa !5
  %53 = add nsw i32 %52, %51
  store i32 %53, i32* %5, align 4, !tbaa !5
  br label %54

54:                                               ; preds = %45
  %55 = load i32, i32* %7, align 4, !tbaa !5
  %56 = add nsw i32 %55, 1
  store i32 %56, i32* %7, align 4, !tbaa !5
  br label %39, !llvm.loop !12

57:                                               ; preds = %43
  %58 = load i32, i32* %5, align 4, !tbaa !5
  %59 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %59) #2
  %60 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %60) #2
  %61 = bitcast [40 x i32]* %3 to i8*
  call void @llvm.lifetime.end.p0i8(i64 160, i8* %61) #2
  ret i32 %58
}

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #1

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.end.p0i8(i64 immarg, i8* nocapture) #1

; Function Attrs: nounwind uwtable
define internal void @sort(i32* noundef %0, i32 noundef %1, i32 noundef %2) #0 {
  %4 = alloca i32*, align 8
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  %7 = alloca i32, align 4
  %8 = alloca i32, align 4
  %9 = alloca i32, align 4
  store i32* %0, i32** %4, align 8, !tbaa !13
  store i32 %1, i32* %5, align 4, !tbaa !5
  store i32 %2, i32* %6, align 4, !tbaa !5
  %10 = load i32, i32* %5, align 4, !tbaa !5
  %11 = load i32, i32* %6, align 4, !tbaa !5
  %12 = icmp sge i32 %10, %11
  br i1 %12, label %13, label %14

13:                                               ; preds = %3
  br label %72

14:                                               ; preds = %3
  %15 = bitcast i32* %7 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %15) #2
  %16 = load i32*, i32** %4, align 8, !tbaa !13
  %17 = load i32, i32* %6, align 4, !tbaa !5
  %18 = sext i32 %17 to i64
  %19 = getelementptr inbounds i32, i32* %16, i64 %18
  %20 = load i32, i32* %19, align 4, !tbaa !5
  store i32 %20, i32* %7, align 4, !tbaa !5
  %21 = bitcast i32* %8 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %21) #2
  %22 = load i32, i32* %5, align 4, !tbaa !5
  store i32 %22, i32* %8, align 4, !tbaa !5
  %23 = bitcast i32* %9 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %23) #2
  %24 = load i32, i32* %5, align 4, !tbaa !5
  store i32 %24, i32* %9, align 4, !tbaa !5
  br label %25

25:                                               ; preds = %50, %14
  %26 = load i32, i32* %9, align 4, !tbaa !5
  %27 = load i32, i32* %6, align 4, !tbaa !5
  %28 = icmp slt i32 %26, %27
  br i1 %28, label %31, label %29

29:                                               ; preds = %25
  %30 = bitcast i32* %9 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %30) #2
  br label %53

31:                                               ; preds = %25
  %32 = load i32*, i32** %4, align 8, !tbaa !13
  %33 = load i32, i32* %9, align 4, !tbaa !5
  %34 = sext i32 %33 to i64
  %35 = getelementptr inbounds i32, i32* %32, i64 %34
  %36 = load i32, i32* %35, align 4, !tbaa !5
  %37 = load i32, i32* %7, align 4, !tbaa !5
  %38 = icmp slt i32 %36, %37
  br i1 %38, label %39, label %49

39:                                               ; preds = %31
  %40 = load i32*, i32** %4, align 8, !tbaa !13
  %41 = load i32, i32* %9, align 4, !tbaa !5
  %42 = sext i32 %41 to i64
  %43 = getelementptr inbounds i32, i32* %40, i64 %42
  %44 = load i32*, i32** %4, align 8, !tbaa !13
  %45 = load i32, i32* %8, align 4, !tbaa !5
  %46 = add nsw i32 %45, 1
  store i32 %46, i32* %8, align 4, !tbaa !5
  %47 = sext i32 %45 to i64
  %48 = getelementptr inbounds i32, i32* %44, i64 %47
  call void @swap(i32* noundef %43, i32* noundef %48) #3
  br label %49

49:                                               ; preds = %39, %31
  br label %50

50:                                               ; preds = %49
  %51 = load i32, i32* %9, align 4, !tbaa !5
  %52 = add nsw i32 %51, 1
  store i32 %52, i32* %9, align 4, !tbaa !5
  br label %25, !llvm.loop !15

53:                                               ; preds = %29
  %54 = load i32*, i32** %4, align 8, !tbaa !13
  %55 = load i32, i32* %8, align 4, !tbaa !5
  %56 = sext i32 %55 to i64
  %57 = getelementptr inbounds i32, i32* %54, i64 %56
  %58 = load i32*, i32** %4, align 8, !tbaa !13
  %59 = load i32, i32* %6, align 4, !tbaa !5
  %60 = sext i32 %59 to i64
  %61 = getelementptr inbounds i32, i32* %58, i64 %60
  call void @swap(i32* noundef %57, i32* noundef %61) #3
  %62 = load i32*, i32** %4, align 8, !tbaa !13
  %63 = load i32, i32* %5, align 4, !tbaa !5
  %64 = load i32, i32* %8, align 4, !tbaa !5
  %65 = sub nsw i32 %64, 1
  call void @sort(i32* noundef %62, i32 noundef %63, i32 noundef %65) #3
  %66 = load i32*, i32** %4, align 8, !tbaa !13
  %67 = load i32, i32* %8, align 4, !tbaa !5
  %68 = add nsw i32 %67, 1
  %69 = load i32, i32* %6, align 4, !tbaa !5
  call void @sort(i32* noundef %66, i32 noundef %68, i32 noundef %69) #3
  %70 = bitcast i32* %8 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %70) #2
  %71 = bitcast i32* %7 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %71) #2
  br label %72

72:                                               ; preds = %53, %13
  ret void
}

; Function Attrs: nounwind uwtable
define internal void @swap(i32* noundef %0, i32* noundef %1) #0 {
  %3 = alloca i32*, align 8
  %4 = alloca i32*, align 8
  %5 = alloca i32, align 4
  store i32* %0, i32** %3, align 8, !tbaa !13
  store i32* %1, i32** %4, align 8, !tbaa !13
  %6 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %6) #2
  %7 = load i32*, i32** %3, align 8, !tbaa !13
  %8 = load i32, i32* %7, align 4, !tbaa !5
  store i32 %8, i32* %5, align 4, !tbaa !5
  %9 = load i32*, i32** %4, align 8, !tbaa !13
  %10 = load i32, i32* %9, align 4, !tbaa !5
  %11 = load i32*, i32** %3, align 8, !tbaa !13
  store i32 %10, i32* %11, align 4, !tbaa !5
  %12 = load i32, i32* %5, align 4, !tbaa !5
  %13 = load i32*, i32** %4, align 8, !tbaa !13
  store i32 %12, i32* %13, align 4, !tbaa !5
  %14 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %14) #2
  ret void
}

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
!12 = distinct !{!12, !10, !11}
!13 = !{!14, !14, i64 0}
!14 = !{!"any pointer", !7, i64 0}
!15 = distinct !{!15, !10, !11}
