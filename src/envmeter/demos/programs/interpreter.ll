source_filename = "interpreter.c"

@code = internal constant [12 x i8] c"\03\02\00\03\04\03\01\01\00\07\02\05", align 1

; Function Attrs: nounwind uwtable
define dso_local i32 @run(i32 noundef %0) #0 {
  %2 = alloca i32, align 4
  %3 = alloca [8 x i32], align 16
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  store i32 %0, i32* %2, align 4, !tbaa !5
  %7 = bitcast [8 x i32]* %3 to i8*
  call void @llvm.lifetime.start.p0i8(i64 32, i8* %7) #2
  %8 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %8) #2
  store i32 0, i32* %4, align 4, !tbaa !5
  %9 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %9) #2
  store i32 0, i32* %5, align 4, !tbaa !5
  %10 = load i32, i32* %2, align 4, !tbaa !5
  %11 = srem i32 %10, 1000
  %12 = getelementptr inbounds [8 x i32], [8 x i32]* %3, i64 0, i64 0
  store i32 %11, i32* %12, align 16, !tbaa !5
  br label %13

13:                                               ; preds = %96, %1
  %14 = load i32, i32* %5, align 4, !tbaa !5
  %15 = add nsw i32 %14, 1
  store i32 %15, i32* %5, align 4, !tbaa !5
  %16 = sext i32 %14 to i64
  %17 = getelementptr inbounds [12 x i8], [12 x i8]* @code, i64 0, i64 %16
  %18 = load i8, i8* %17, align 1, !tbaa !9
  %19 = zext i8 %18 to i32
  switch i32 %19, label %88 [
    i32 0, label %20
    i32 1, label %31
    i32 2, label %44
    i32 3, label %57
    i32 4, label %68
  ]

20:                                               ; preds = %13
  %21 = load i32, i32* %5, align 4, !tbaa !5
  %22 = add nsw i32 %21, 1
  store i32 %22, i32* %5, align 4, !tbaa !5
  %23 = sext i32 %21 to i64
  %24 = getelementptr inbounds [12 x i8], [12 x i8]* @code, i64 0, i64 %23
  %25 = load i8, i8* %24, align 1, !tbaa !9
  %26 = zext i8 %25 to i32
  %27 = load i32, i32* %4, align 4, !tbaa !5
  %28 = add nsw i32 %27, 1
  store i32 %28, i32* %4, align 4, !tbaa !5
  %29 = sext i32 %28 to i64
  %30 = getelementptr inbounds [8 x i32], [8 x i32]* %3, i64 0, i64 %29
  store i32 %26, i32* %30, align 4, !tbaa !5
  br label %96

31:                                               ; preds = %13
  %32 = load i32, i32* %4, align 4, !tbaa !5
  %33 = add nsw i32 %32, -1
  store i32 %33, i32* %4, align 4, !tbaa !5
  %34 = load i32, i32* %4, align 4, !tbaa !5
  %35 = add nsw i32 %34, 1
  %36 = sext i32 %35 to i64
  %37 = getelementptr inbounds [8 x i32], [8 x i32]* %3, i64 0, i64 %36
  %38 = load i32, i32* %37, align 4, !tbaa !5
  %39 = load i32, i32* %4, align 4, !tbaa !5
  %40 = sext i32 %39 to i64
  %41 = getelementptr inbounds [8 x i32], [8 x i32]* %3, i64 0, i64 %40
  %42 = load i32, i32* %41, align 4, !tbaa !5
  %43 = add nsw i32 %42, %38
  store i32 %43, i32* %41, align 4, !tbaa !5
  br label %96

44:                                               ; preds = %13
  %45 = load i32, i32* %4, align 4, !tbaa !5
  %46 = add nsw i32 %45, -1
  store i32 %46, i32* %4, align 4, !tbaa !5
  %47 = load i32, i32* %4, align 4, !tbaa !5
  %48 = add nsw i32 %47, 1
  %49 = sext i32 %48 to i64
  %50 = getelementptr inbounds [8 x i32], [8 x i32]* %3, i64 0, i64 %49
  %51 = load i32, i32* %50, align 4, !tbaa !5
  %52 = load i32, i32* %4, align 4, !tbaa !5
  %53 = sext i32 %52 to i64
  %54 = getelementptr inbounds [8 x i32], [8 x i32]* %3, i64 0, i64 %53
  %55 = load i32, i32* %54, align 4, !tbaa !5
  %56 = mul nsw i32 %55, %51
  store i32 %56, i32* %54, align 4, !tbaa !5
  br label %96

57:                                               ; preds = %13
  %58 = load i32, i32* %4, align 4, !tbaa !5
  %59 = sext i32 %58 to i64
  %60 = getelementptr inbounds [8 x i32], [8 x i32]* %3, i64 0, i64 %59
  %61 = load i32, i32* %60, align 4, !tbaa !5
  %62 = load i32, i32* %4, align 4, !tbaa !5
  %63 = add nsw i32 %62, 1
  %64 = sext i32 %63 to i64
  %65 = getelementptr inbounds [8 x i32], [8 x i32]* %3, i64 0, i64 %64
  store i32 %61, i32* %65, align 4, !tbaa !5
  %66 = load i32, i32* %4, align 4, !tbaa !5
  %67 = add nsw i32 %66, 1
  store i32 %67, i32* %4, align 4, !tbaa !5
  br label %96

68:                                               ; preds = %13
  %69 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %69) #2
  %70 = load i32, i32* %4, align 4, !tbaa !5
  %71 = sext i32 %70 to i64
  %72 = getelementptr inbounds [8 x i32], [8 x i32]* %3, i64 0, i64 %71
  %73 = load i32, i32* %72, align 4, !tbaa !5
  store i32 %73, i32* %6, align 4, !tbaa !5
  %74 = load i32, i32* %4, align 4, !tbaa !5
  %75 = sub nsw i32 %74, 1
  %76 = sext i32 %75 to i64
  %77 = getelementptr inbounds [8 x i32], [8 x i32]* %3, i64 0, i64 %76
  %78 = load i32, i32* %77, align 4, !tbaa !5
  %79 = load i32, i32* %4, align 4, !tbaa !5
  %80 = sext i32 %79 to i64
  %81 = getelementptr inbounds [8 x i32], [8 x i32]* %3, i64 0, i64 %80
  store i32 %78, i32* %81, align 4, !tbaa !5
  %82 = load i32, i32* %6, align 4, !tbaa !5
  %83 = load i32, i32* %4, align 4, !tbaa !5
  %84 = sub nsw i32 %83, 1
  %85 = sext i32 %84 to i64
  %86 = getelementptr inbounds [8 x i32], [8 x i32]* %3, i64 0, i64 %85
  store i32 %82, i32* %86, align 4, !tbaa !5
  %87 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %87) #2
  br label %96

88:                                               ; preds = %13
  %89 = load i32, i32* %4, align 4, !tbaa !5
  %90 = sext i32 %89 to i64
  %91 = getelementptr inbounds [8 x i32], [8 x i32]* %3, i64 0, i64 %90
  %92 = load i32, i32* %91, align 4, !tbaa !5
  %93 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %93) #2
  %94 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %94) #2
  %95 = bitcast [8 x i32]* %3 to i8*
  call void @llvm.lifetime.end.p0i8(i64 32, i8* %95) #2
  ret i32 %92

96:                                               ; preds = %68, %57, %44, %31, %20
  br label %13, !llvm.loop !10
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
!10 = distinct !{!10, !11}
!11 = !{!"llvm.loop.unroll.disable"}
