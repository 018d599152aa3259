source_filename = "editdistance.c"

@.str = private unnamed_addr constant [14 x i8] c"reinforcement\00", align 1
@.str.1 = private unnamed_addr constant [12 x i8] c"environment\00", align 1

; Function Attrs: nounwind uwtable
define dso_local i32 @run(i32 noundef %0) #0 {
  %2 = alloca i32, align 4
  %3 = alloca i8*, align 8
  %4 = alloca i8*, align 8
  %5 = alloca [16 x i32], align 16
  %6 = alloca i32, align 4
  %7 = alloca i32, align 4
  %8 = alloca i32, align 4
  %9 = alloca i32, align 4
  %10 = alloca i32, align 4
  %11 = alloca i32, align 4
  store i32 %0, i32* %2, align 4, !tbaa !5
  %12 = bitcast i8** %3 to i8*
  call void @llvm.lifetime.start.p0i8(i64 8, i8* %12) #2
  %13 = load i32, i32* %2, align 4, !tbaa !5
  %14 = srem i32 %13, 5
  %15 = sext i32 %14 to i64
  %16 = getelementptr inbounds [14 x i8], [14 x i8]* @.str, i64 0, i64 %15
  store i8* %16, i8** %3, align 8, !tbaa !9
  %17 = bitcast i8** %4 to i8*
  call void @llvm.lifetime.start.p0i8(i64 8, i8* %17) #2
  store i8* getelementptr inbounds ([12 x i8], [12 x i8]* @.str.1, i64 0, i64 0), i8** %4, align 8, !tbaa !9
  %18 = bitcast [16 x i32]* %5 to i8*
  call void @llvm.lifetime.start.p0i8(i64 64, i8* %18) #2
  %19 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %19) #2
  store i32 0, i32* %6, align 4, !tbaa !5
  %20 = getelementptr inbounds [16 x i32], [16 x i32]* %5, i64 0, i64 0
  store i32 0, i32* %20, align 16, !tbaa !5
  br label %21

21:                                               ; preds = %35, %1
  %22 = load i8*, i8** %4, align 8, !tbaa !9
  %23 = load i32, i32* %6, align 4, !tbaa !5
  %24 = sext i32 %23 to i64
  %25 = getelementptr inbounds i8, i8* %22, i64 %24
  %26 = load i8, i8* %25, align 1, !tbaa !11
  %27 = icmp ne i8 %26, 0
  br i1 %27, label %28, label %38

28:                                               ; preds = %21
  %29 = load i32, i32* %6, align 4, !tbaa !5
  %30 = add nsw i32 %29, 1
  %31 = load i32, i32* %6, align 4, !tbaa !5
  %32 = add nsw i32 %31, 1
  %33 = sext i32 %32 to i64
  %34 = getelementptr inbounds [16 x i32], [16 x i32]* %5, i64 0, i64 %33
  store i32 %30, i32* %34, align 4, !tbaa !5
  br label %35

35:                                               ; preds = %28
  %36 = load i32, i32* %6, align 4, !tbaa !5
  %37 = add nsw i32 %36, 1
  store i32 %37, i32* %6, align 4, !tbaa !5
  br label %21, !llvm.loop !12

38:                                               ; preds = %21
  %39 = bitcast i32* %7 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %39) #2
  store i32 0, i32* %7, align 4, !tbaa !5
  br label %40

40:                                               ; preds = %103, %38
  %41 = load i8*, i8** %3, align 8, !tbaa !9
  %42 = load i32, i32* %7, align 4, !tbaa !5
  %43 = sext i32 %42 to i64
  %44 = getelementptr inbounds i8, i8* %41, i64 %43
  %45 = load i8, i8* %44, align 1, !tbaa !11
  %46 = icmp ne i8 %45, 0
  br i1 %46, label %49, label %47

47:                                               ; preds = %40
  store i32 5, i32* %8, align 4
  %48 = bitcast i32* %7 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %48) #2
  br label %106

49:                                               ; preds = %40
  %50 = bitcast i32* %9 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %50) #2
  %51 = getelementptr inbounds [16 x i32], [16 x i32]* %5, i64 0, i64 0
  %52 = load i32, i32* %51, align 16, !tbaa !5
  %53 = add nsw i32 %52, 1
  store i32 %53, i32* %51, align 16, !tbaa !5
  store i32 %52, i32* %9, align 4, !tbaa !5
  %54 = bitcast i32* %10 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %54) #2
  store i32 1, i32* %10, align 4, !tbaa !5
  br label %55

55:                                               ; preds = %98, %49
  %56 = load i32, i32* %10, align 4, !tbaa !5
  %57 = load i32, i32* %6, align 4, !tbaa !5
  %58 = icmp sle i32 %56, %57
  br i1 %58, label %61, label %59

59:                                               ; preds = %55
  store i32 8, i32* %8, align 4
  %60 = bitcast i32* %10 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %60) #2
  br label %101

61:                                               ; preds = %55
  %62 = bitcast i32* %11 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %62) #2
  %63 = load i32, i32* %10, align 4, !tbaa !5
  %64 = sext i32 %63 to i64
  %65 = getelementptr inbounds [16 x i32], [16 x i32]* %5, i64 0, i64 %64
  %66 = load i32, i32* %65, align 4, !tbaa !5
  store i32 %66, i32* %11, align 4, !tbaa !5
  %67 = load i32, i32* %11, align 4, !tbaa !5
  %68 = load i32, i32* %10, align 4, !tbaa !5
  %69 = sub nsw i32 %68, 1
  %70 = sext i32 %69 to i64
  %71 = getelementptr inbounds [16 x i32], [16 x i32]* %5, i64 0, i64 %70
  %72 = load i32, i32* %71, align 4, !tbaa !5
  %73 = call i32 @least(i32 noundef %67, i32 noundef %72) #3
  %74 = add nsw i32 %73, 1
  %75 = load i32, i32* %9, align 4, !tbaa !5
  %76 = load i8*, i8** %3, align 8, !tbaa !9
  %77 = load i32, i32* %7, align 4, !tbaa !5
  %78 = sext i32 %77 to i64
  %79 = getelementptr inbounds i8, i8* %76, i64 %78
  %80 = load i8, i8* %79, align 1, !tbaa !11
  %81 = sext i8 %80 to i32
  %82 = load i8*, i8** %4, align 8, !tbaa !9
  %83 = load i32, i32* %10, align 4, !tbaa !5
  %84 = sub nsw i32 %83, 1
  %85 = sext i32 %84 to i64
  %86 = getelementptr inbounds i8, i8* %82, i64 %85
  %87 = load i8, i8* %86, align 1, !tbaa !11
  %88 = sext i8 %87 to i32
  %89 = icmp ne i32 %81, %88
  %90 = zext i1 %89 to i32
  %91 = add nsw i32 %75, %90
  %92 = call i32 @least(i32 noundef %74, i32 noundef %91) #3
  %93 = load i32, i32* %10, align 4, !tbaa !5
  %94 = sext i32 %93 to i64
  %95 = getelementptr inbounds [16 x i32], [16 x i32]* %5, i64 0, i64 %94
  store i32 %92, i32* %95, align 4, !tbaa !5
  %96 = load i32, i32* %11, align 4, !tbaa !5
  store i32 %96, i32* %9, align 4, !tbaa !5
  %97 = bitcast i32* %11 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %97) #2
  br label %98

98:                                               ; preds = %61
  %99 = load i32, i32* %10, align 4, !tbaa !5
  %100 = add nsw i32 %99, 1
  store i32 %100, i32* %10, align 4, !tbaa !5
  br label %55, !llvm.loop !15

101:                                              ; preds = %59
  %102 = bitcast i32* %9 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %102) #2
  br label %103

103:                                              ; preds = %101
  %104 = load i32, i32* %7, align 4, !tbaa !5
  %105 = add nsw i32 %104, 1
  store i32 %105, i32* %7, align 4, !tbaa !5
  br label %40, !llvm.loop !16

106:                                              ; preds = %47
  %107 = load i32, i32* %6, align 4, !tbaa !5
  %108 = sext i32 %107 to i64
  %109 = getelementptr inbounds [16 x i32], [16 x i32]* %5, i64 0, i64 %108
  %110 = load i32, i32* %109, align 4, !tbaa !5
  store i32 1, i32* %8, align 4
  %111 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %111) #2
  %112 = bitcast [16 x i32]* %5 to i8*
  call void @llvm.lifetime.end.p0i8(i64 64, i8* %112) #2
  %113 = bitcast i8** %4 to i8*
  call void @llvm.lifetime.end.p0i8(i64 8, i8* %113) #2
  %114 = bitcast i8** %3 to i8*
  call void @llvm.lifetime.end.p0i8(i64 8, i8* %114) #2
  ret i32 %110
}

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #1

; Function Attrs: nounwind uwtable
define internal i32 @least(i32 noundef %0, i32 noundef %1) #0 {
  %3 = alloca i32, align 4
  %4 = alloca i32, align 4
  store i32 %0, i32* %3, align 4, !tbaa !5
  store i32 %1, i32* %4, align 4, !tbaa !5
  %5 = load i32, i32* %3, align 4, !tbaa !5
  %6 = load i32, i32* %4, align 4, !tbaa !5
  %7 = icmp slt i32 %5, %6
  br i1 %7, label %8, label %10

8:                                                ; preds = %2
  %9 = load i32, i32* %3, align 4, !tbaa !5
  br label %12

10:                                               ; preds = %2
  %11 = load i32, i32* %4, align 4, !tbaa !5
  br label %12

12:                                               ; preds = %10, %8
  %13 = phi i32 [ %9, %8 ], [ %11, %10 ]
  ret i32 %13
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
!9 = !{!10, !10, i64 0}
!10 = !{!"any pointer", !7, i64 0}
!11 = !{!7, !7, i64 0}
!12 = distinct !{!12, !13, !14}
!13 = !{!"llvm.loop.mustprogress"}
!14 = !{!"llvm.loop.unroll.disable"}
!15 = distinct !{!15, !13, !14}
!16 = distinct !{!16, !13, !14}
