source_filename = "sieve.c"

; Function Attrs: nounwind uwtable
define dso_local i32 @run(i32 noundef %0) #0 {
  %2 = alloca i32, align 4
  %3 = alloca [500 x i8], align 16
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  %7 = alloca i32, align 4
  %8 = alloca i32, align 4
  %9 = alloca i32, align 4
  store i32 %0, i32* %2, align 4, !tbaa !5
  %10 = bitcast [500 x i8]* %3 to i8*
  call void @llvm.lifetime.start.p0i8(i64 500, i8* %10) #2
  %11 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %11) #2
  %12 = load i32, i32* %2, align 4, !tbaa !5
  %13 = srem i32 %12, 400
  %14 = add nsw i32 100, %13
  store i32 %14, i32* %4, align 4, !tbaa !5
  %15 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %15) #2
  store i32 0, i32* %5, align 4, !tbaa !5
  %16 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %16) #2
  store i32 0, i32* %6, align 4, !tbaa !5
  br label %17

17:                                               ; preds = %27, %1
  %18 = load i32, i32* %6, align 4, !tbaa !5
  %19 = load i32, i32* %4, align 4, !tbaa !5
  %20 = icmp slt i32 %18, %19
  br i1 %20, label %23, label %21

21:                                               ; preds = %17
  %22 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %22) #2
  br label %30

23:                                               ; preds = %17
  %24 = load i32, i32* %6, align 4, !tbaa !5
  %25 = sext i32 %24 to i64
  %26 = getelementptr inbounds [500 x i8], [500 x i8]* %3, i64 0, i64 %25
  store i8 0, i8* %26, align 1, !tbaa !9
  br label %27

27:                                               ; preds = %23
  %28 = load i32, i32* %6, align 4, !tbaa !5
  %29 = add nsw i32 %28, 1
  store i32 %29, i32* %6, align 4, !tbaa !5
  br label %17, !llvm.loop !10

30:                                               ; preds = %21
  %31 = bitcast i32* %7 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %31) #2
  store i32 2, i32* %7, align 4, !tbaa !5
  br label %32

32:                                               ; preds = %67, %30
  %33 = load i32, i32* %7, align 4, !tbaa !5
  %34 = load i32, i32* %4, align 4, !tbaa !5
  %35 = icmp slt i32 %33, %34
  br i1 %35, label %38, label %36

36:                                               ; preds = %32
  store i32 5, i32* %8, align 4
  %37 = bitcast i32* %7 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %37) #2
  br label %70

38:                                               ; preds = %32
  %39 = load i32, i32* %7, align 4, !tbaa !5
  %40 = sext i32 %39 to i64
  %41 = getelementptr inbounds [500 x i8], [500 x i8]* %3, i64 0, i64 %40
  %42 = load i8, i8* %41, align 1, !tbaa !9
  %43 = icmp ne i8 %42, 0
  br i1 %43, label %44, label %45

44:                                               ; preds = %38
  br label %67

45:                                               ; preds = %38
  %46 = load i32, i32* %5, align 4, !tbaa !5
  %47 = add nsw i32 %46, 1
  store i32 %47, i32* %5, align 4, !tbaa !5
  %48 = bitcast i32* %9 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %48) #2
  %49 = load i32, i32* %7, align 4, !tbaa !5
  %50 = load i32, i32* %7, align 4, !tbaa !5
  %51 = mul nsw i32 %49, %50
  store i32 %51, i32* %9, align 4, !tbaa !5
  br label %52

52:                                               ; preds = %62, %45
  %53 = load i32, i32* %9, align 4, !tbaa !5
  %54 = load i32, i32* %4, align 4, !tbaa !5
  %55 = icmp slt i32 %53, %54
  br i1 %55, label %58, label %56

56:                                               ; preds = %52
  store i32 8, i32* %8, align 4
  %57 = bitcast i32* %9 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %57) #2
  br label %66

58:                                               ; preds = %52
  %59 = load i32, i32* %9, align 4, !tbaa !5
  %60 = sext i32 %59 to i64
  %61 = getelementptr inbounds [500 x i8], [500 x i8]* %3, i64 0, i64 %60
  store i8 1, i8* %61, align 1, !tbaa !9
  br label %62

62:                                               ; preds = %58
  %63 = load i32, i32* %7, align 4, !tbaa !5
  %64 = load i32, i32* %9, align 4, !tbaa !5
  %65 = add nsw i32 %64, %63
  store i32 %65, i32* %9, align 4, !tbaa !5
  br label %52, !llvm.loop !13

66:                                               ; preds = %56
  br label %67

67:                                               ; preds = %66, %44
  %68 = load i32, i32* %7, align 4, !tbaa !5
  %69 = add nsw i32 %68, 1
  store i32 %69, i32* %7, align 4, !tbaa !5
  br label %32, !llvm.loop !14

70:                                               ; preds = %36
  %71 = load i32, i32* %5, align 4, !tbaa !5
  store i32 1, i32* %8, align 4
  %72 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %72) #2
  %73 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %73) #2
  %74 = bitcast [500 x i8]* %3 to i8*
  call void @llvm.lifetime.end.p0i8(i64 500, i8* %74) #2
  ret i32 %71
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
!9 = !{!7, !7, i64 0}
!10 = distinct !{!10, !11, !12}
!11 = !{!"llvm.loop.mustprogress"}
!12 = !{!"llvm.loop.unroll.disable"}
!13 = distinct !{!13, !11, !12}
!14 = distinct !{!14, !11, !12}
