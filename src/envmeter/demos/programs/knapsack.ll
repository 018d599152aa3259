source_filename = "knapsack.c"

@weights = internal constant [7 x i32] [i32 3, i32 4, i32 7, i32 8, i32 9, i32 12, i32 5], align 16
@values = internal constant [7 x i32] [i32 4, i32 5, i32 10, i32 11, i32 13, i32 17, i32 6], align 16

; Function Attrs: nounwind uwtable
define dso_local i32 @run(i32 noundef %0) #0 {
  %2 = alloca i32, align 4
  %3 = alloca [64 x i32], align 16
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  %7 = alloca i32, align 4
  %8 = alloca i32, align 4
  %9 = alloca i32, align 4
  store i32 %0, i32* %2, align 4, !tbaa !5
  %10 = bitcast [64 x i32]* %3 to i8*
  call void @llvm.lifetime.start.p0i8(i64 256, i8* %10) #2
  %11 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %11) #2
  %12 = load i32, i32* %2, align 4, !tbaa !5
  %13 = srem i32 %12, 50
  %14 = add nsw i32 10, %13
  store i32 %14, i32* %4, align 4, !tbaa !5
  %15 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %15) #2
  store i32 0, i32* %5, align 4, !tbaa !5
  br label %16

16:                                               ; preds = %26, %1
  %17 = load i32, i32* %5, align 4, !tbaa !5
  %18 = load i32, i32* %4, align 4, !tbaa !5
  %19 = icmp sle i32 %17, %18
  br i1 %19, label %22, label %20

20:                                               ; preds = %16
  %21 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %21) #2
  br label %29

22:                                               ; preds = %16
  %23 = load i32, i32* %5, align 4, !tbaa !5
  %24 = sext i32 %23 to i64
  %25 = getelementptr inbounds [64 x i32], [64 x i32]* %3, i64 0, i64 %24
  store i32 0, i32* %25, align 4, !tbaa !5
  br label %26

26:                                               ; preds = %22
  %27 = load i32, i32* %5, align 4, !tbaa !5
  %28 = add nsw i32 %27, 1
  store i32 %28, i32* %5, align 4, !tbaa !5
  br label %16, !llvm.loop !9

29:                                               ; preds = %20
  %30 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %30) #2
  store i32 0, i32* %6, align 4, !tbaa !5
  br label %31

31:                                               ; preds = %81, %29
  %32 = load i32, i32* %6, align 4, !tbaa !5
  %33 = icmp slt i32 %32, 7
  br i1 %33, label %36, label %34

34:                                               ; preds = %31
  store i32 5, i32* %7, align 4
  %35 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %35) #2
  br label %84

36:                                               ; preds = %31
  %37 = bitcast i32* %8 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %37) #2
  %38 = load i32, i32* %4, align 4, !tbaa !5
  store i32 %38, i32* %8, align 4, !tbaa !5
  br label %39

39:                                               ; preds = %77, %36
  %40 = load i32, i32* %8, align 4, !tbaa !5
  %41 = load i32, i32* %6, align 4, !tbaa !5
  %42 = sext i32 %41 to i64
  %43 = getelementptr inbounds [7 x i32], [7 x i32]* @weights, i64 0, i64 %42
  %44 = load i32, i32* %43, align 4, !tbaa !5
  %45 = icmp sge i32 %40, %44
  br i1 %45, label %48, label %46

46:                                               ; preds = %39
  store i32 8, i32* %7, align 4
  %47 = bitcast i32* %8 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %47) #2
  br label %80

48:                                               ; preds = %39
  %49 = bitcast i32* %9 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %49) #2
  %50 = load i32, i32* %8, align 4, !tbaa !5
  %51 = load i32, i32* %6, align 4, !tbaa !5
  %52 = sext i32 %51 to i64
  %53 = getelementptr inbounds [7 x i32], [7 x i32]* @weights, i64 0, i64 %52
  %54 = load i32, i32* %53, align 4, !tbaa !5
  %55 = sub nsw i32 %50, %54
  %56 = sext i32 %55 to i64
  %57 = getelementptr inbounds [64 x i32], [64 x i32]* %3, i64 0, i64 %56
  %58 = load i32, i32* %57, align 4, !tbaa !5
  %59 = load i32, i32* %6, align 4, !tbaa !5
  %60 = sext i32 %59 to i64
  %61 = getelementptr inbounds [7 x i32], [7 x i32]* @values, i64 0, i64 %60
  %62 = load i32, i32* %61, align 4, !tbaa !5
  %63 = add nsw i32 %58, %62
  store i32 %63, i32* %9, align 4, !tbaa !5
  %64 = load i32, i32* %9, align 4, !tbaa !5
  %65 = load i32, i32* %8, align 4, !tbaa !5
  %66 = sext i32 %65 to i64
  %67 = getelementptr inbounds [64 x i32], [64 x i32]* %3, i64 0, i64 %66
  %68 = load i32, i32* %67, align 4, !tbaa !5
  %69 = icmp sgt i32 %64, %68
  br i1 %69, label %70, label %75

70:                                               ; preds = %48
  %71 = load i32, i32* %9, align 4, !tbaa !5
  %72 = load i32, i32* %8, align 4, !tbaa !5
  %73 = sext i32 %72 to i64
  %74 = getelementptr inbounds [64 x i32], [64 x i32]* %3, i64 0, i64 %73
  store i32 %71, i32* %74, align 4, !tbaa !5
  br label %75

75:                                               ; preds = %70, %48
  %76 = bitcast i32* %9 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %76) #2
  br label %77

77:                                               ; preds = %75
  %78 = load i32, i32* %8, align 4, !tbaa !5
  %79 = add nsw i32 %78, -1
  store i32 %79, i32* %8, align 4, !tbaa !5
  br label %39, !llvm.loop !12

80:                                               ; preds = %46
  br label %81

81:                                               ; preds = %80
  %82 = load i32, i32* %6, align 4, !tbaa !5
  %83 = add nsw i32 %82, 1
  store i32 %83, i32* %6, align 4, !tbaa !5
  br label %31, !llvm.loop !13

84:                                               ; preds = %34
  %85 = load i32, i32* %4, align 4, !tbaa !5
  %86 = sext i32 %85 to i64
  %87 = getelementptr inbounds [64 x i32], [64 x i32]* %3, i64 0, i64 %86
  %88 = load i32, i32* %87, align 4, !tbaa !5
  store i32 1, i32* %7, align 4
  %89 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %89) #2
  %90 = bitcast [64 x i32]* %3 to i8*
  call void @llvm.lifetime.end.p0i8(i64 256, i8* %90) #2
  ret i32 %88
}

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #1

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.end.p0i8(i64 immarg, i8* nocapture) #1

attributes #0 = { nounwind uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-builtins" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #1 = { argmemonly nofree nosync nounwind willreturn }
attributes #2 = { nounwind }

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
!13 = distinct !{!13, !10, !11}
