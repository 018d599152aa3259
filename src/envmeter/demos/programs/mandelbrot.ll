source_filename = "mandelbrot.c"

; Function Attrs: nounwind uwtable
define dso_local i32 @run(i32 noundef %0) #0 {
  %2 = alloca i32, align 4
  %3 = alloca i32, align 4
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  store i32 %0, i32* %2, align 4, !tbaa !5
  %7 = bitcast i32* %3 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %7) #3
  store i32 0, i32* %3, align 4, !tbaa !5
  %8 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %8) #3
  store i32 -8, i32* %4, align 4, !tbaa !5
  br label %9

9:                                                ; preds = %41, %1
  %10 = load i32, i32* %4, align 4, !tbaa !5
  %11 = icmp sle i32 %10, 8
  br i1 %11, label %14, label %12

12:                                               ; preds = %9
  store i32 2, i32* %5, align 4
  %13 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %13) #3
  br label %44

14:                                               ; preds = %9
  %15 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %15) #3
  store i32 -16, i32* %6, align 4, !tbaa !5
  br label %16

16:                                               ; preds = %37, %14
  %17 = load i32, i32* %6, align 4, !tbaa !5
  %18 = icmp sle i32 %17, 4
  br i1 %18, label %21, label %19

19:                                               ; preds = %16
  store i32 5, i32* %5, align 4
  %20 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %20) #3
  br label %40

21:                                               ; preds = %16
  %22 = load i32, i32* %6, align 4, !tbaa !5
  %23 = sitofp i32 %22 to double
  %24 = fdiv double %23, 8.000000e+00
  %25 = load i32, i32* %4, align 4, !tbaa !5
  %26 = sitofp i32 %25 to double
  %27 = fdiv double %26, 8.000000e+00
  %28 = load i32, i32* %2, align 4, !tbaa !5
  %29 = srem i32 %28, 10
  %30 = add nsw i32 5, %29
  %31 = call i32 @escapes(double noundef %24, double noundef %27, i32 noundef %30) #4
  %32 = icmp ne i32 %31, 0
  %33 = xor i1 %32, true
  %34 = zext i1 %33 to i32
  %35 = load i32, i32* %3, align 4, !tbaa !5
  %36 = add nsw i32 %35, %34
  store i32 %36, i32* %3, align 4, !tbaa !5
  br label %37

37:                                               ; preds = %21
  %38 = load i32, i32* %6, align 4, !tbaa !5
  %39 = add nsw i32 %38, 1
  store i32 %39, i32* %6, align 4, !tbaa !5
  br label %16, !llvm.loop !9

40:                                               ; preds = %19
  br label %41

41:                                               ; preds = %40
  %42 = load i32, i32* %4, align 4, !tbaa !5
  %43 = add nsw i32 %42, 1
  store i32 %43, i32* %4, align 4, !tbaa !5
  br label %9, !llvm.loop !12

44:                                               ; preds = %12
  %45 = load i32, i32* %3, align 4, !tbaa !5
  store i32 1, i32* %5, align 4
  %46 = bitcast i32* %3 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %46) #3
  ret i32 %45
}

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #1

; Function Attrs: nounwind uwtable
define internal i32 @escapes(double noundef %0, double noundef %1, i32 noundef %2) #0 {
  %4 = alloca i32, align 4
  %5 = alloca double, align 8
  %6 = alloca double, align 8
  %7 = alloca i32, align 4
  %8 = alloca double, align 8
  %9 = alloca double, align 8
  %10 = alloca i32, align 4
  %11 = alloca i32, align 4
  %12 = alloca double, align 8
  store double %0, double* %5, align 8, !tbaa !13
  store double %1, double* %6, align 8, !tbaa !13
  store i32 %2, i32* %7, align 4, !tbaa !5
  %13 = bitcast double* %8 to i8*
  call void @llvm.lifetime.start.p0i8(i64 8, i8* %13) #3
  store double 0.000000e+00, double* %8, align 8, !tbaa !13
  %14 = bitcast double* %9 to i8*
  call void @llvm.lifetime.start.p0i8(i64 8, i8* %14) #3
  store double 0.000000e+00, double* %9, align 8, !tbaa !13
  %15 = bitcast i32* %10 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %15) #3
  store i32 0, i32* %10, align 4, !tbaa !5
  br label %16

16:                                               ; preds = %51, %3
  %17 = load i32, i32* %10, align 4, !tbaa !5
  %18 = load i32, i32* %7, align 4, !tbaa !5
  %19 = icmp slt i32 %17, %18
  br i1 %19, label %21, label %20

20:                                               ; preds = %16
  store i32 2, i32* %11, align 4
  br label %54

21:                                               ; preds = %16
  %22 = bitcast double* %12 to i8*
  call void @llvm.lifetime.start.p0i8(i64 8, i8* %22) #3
  %23 = load double, double* %8, align 8, !tbaa !13
  %24 = load double, double* %8, align 8, !tbaa !13
  %25 = load double, double* %9, align 8, !tbaa !13
  %26 = load double, double* %9, align 8, !tbaa !13
  %27 = fmul double %25, %26
  %28 = fneg double %27
  %29 = call double @llvm.fmuladd.f64(double %23, double %24, double %28)
  %30 = load double, double* %5, align 8, !tbaa !13
  %31 = fadd double %29, %30
  store double %31, double* %12, align 8, !tbaa !13
  %32 = load double, double* %8, align 8, !tbaa !13
  %33 = fmul double 2.000000e+00, %32
  %34 = load double, double* %9, align 8, !tbaa !13
  %35 = load double, double* %6, align 8, !tbaa !13
  %36 = call double @llvm.fmuladd.f64(double %33, double %34, double %35)
  store double %36, double* %9, align 8, !tbaa !13
  %37 = load double, double* %12, align 8, !tbaa !13
  store double %37, double* %8, align 8, !tbaa !13
  %38 = load double, double* %8, align 8, !tbaa !13
  %39 = load double, double* %8, align 8, !tbaa !13
  %40 = load double, double* %9, align 8, !tbaa !13
  %41 = load double, double* %9, align 8, !tbaa !13
  %42 = fmul double %40, %41
  %43 = call double @llvm.fmuladd.f64(double %38, double %39, double %42)
  %44 = fcmp ogt double %43, 4.000000e+00
  br i1 %44, label %45, label %46

45:                                               ; preds = %21
  store i32 1, i32* %4, align 4
  store i32 1, i32* %11, align 4
  br label %47

46:                                               ; preds = %21
  store i32 0, i32* %11, align 4
  br label %47

47:                                               ; preds = %46, %45
  %48 = bitcast double* %12 to i8*
  call void @llvm.lifetime.end.p0i8(i64 8, i8* %48) #3
  %49 = load i32, i32* %11, align 4
  switch i32 %49, label %54 [
    i32 0, label %50
  ]

50:                                               ; preds = %47
  br label %51

51:                                               ; preds = %50
  %52 = load i32, i32* %10, align 4, !tbaa !5
  %53 = add nsw i32 %52, 1
  store i32 %53, i32* %10, align 4, !tbaa !5
  br label %16, !llvm.loop !15

54:                                               ; preds = %47, %20
  %55 = bitcast i32* %10 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %55) #3
  %56 = load i32, i32* %11, align 4
  switch i32 %56, label %58 [
    i32 2, label %57
  ]

57:                                               ; preds = %54
  store i32 0, i32* %4, align 4
  store i32 1, i32* %11, align 4
  br label %58

58:                                               ; preds = %57, %54
  %59 = bitcast double* %9 to i8*
  call void @llvm.lifetime.end.p0i8(i64 8, i8* %59) #3
  %60 = bitcast double* %8 to i8*
  call void @llvm.lifetime.end.p0i8(i64 8, i8* %60) #3
  %61 = load i32, i32* %4, align 4
  ret i32 %61
}

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.end.p0i8(i64 immarg, i8* nocapture) #1

; Function Attrs: nofree nosync nounwind readnone speculatable willreturn
declare double @llvm.fmuladd.f64(double, double, double) #2

attributes #0 = { nounwind uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-builtins" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #1 = { argmemonly nofree nosync nounwind willreturn }
attributes #2 = { nofree nosync nounwind readnone speculatable willreturn }
attributes #3 = { nounwind }
attributes #4 = { nobuiltin "no-builtins" }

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
!14 = !{!"double", !7, i64 0}
!15 = distinct !{!15, !10, !11}
