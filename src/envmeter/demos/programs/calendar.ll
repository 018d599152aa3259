source_filename = "calendar.c"

; Function Attrs: nounwind uwtable
define dso_local i32 @run(i32 noundef %0) #0 {
  %2 = alloca i32, align 4
  %3 = alloca i32, align 4
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  %7 = alloca i32, align 4
  %8 = alloca i32, align 4
  %9 = alloca i32, align 4
  store i32 %0, i32* %2, align 4, !tbaa !5
  %10 = bitcast i32* %3 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %10) #2
  store i32 7, i32* %3, align 4, !tbaa !5
  %11 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %11) #2
  store i32 4, i32* %4, align 4, !tbaa !5
  %12 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %12) #2
  store i32 0, i32* %5, align 4, !tbaa !5
  %13 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %13) #2
  store i32 0, i32* %6, align 4, !tbaa !5
  %14 = bitcast i32* %7 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %14) #2
  store i32 1900, i32* %7, align 4, !tbaa !5
  br label %15

15:                                               ; preds = %48, %1
  %16 = load i32, i32* %7, align 4, !tbaa !5
  %17 = load i32, i32* %2, align 4, !tbaa !5
  %18 = add nsw i32 1900, %17
  %19 = icmp sle i32 %16, %18
  br i1 %19, label %22, label %20

20:                                               ; preds = %15
  store i32 2, i32* %8, align 4
  %21 = bitcast i32* %7 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %21) #2
  br label %51

22:                                               ; preds = %15
  %23 = bitcast i32* %9 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %23) #2
  store i32 1, i32* %9, align 4, !tbaa !5
  br label %24

24:                                               ; preds = %44, %22
  %25 = load i32, i32* %9, align 4, !tbaa !5
  %26 = icmp sle i32 %25, 12
  br i1 %26, label %29, label %27

27:                                               ; preds = %24
  store i32 5, i32* %8, align 4
  %28 = bitcast i32* %9 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %28) #2
  br label %47

29:                                               ; preds = %24
  %30 = load i32, i32* %5, align 4, !tbaa !5
  %31 = add nsw i32 %30, 12
  %32 = srem i32 %31, 7
  %33 = icmp eq i32 %32, 4
  br i1 %33, label %34, label %37

34:                                               ; preds = %29
  %35 = load i32, i32* %6, align 4, !tbaa !5
  %36 = add nsw i32 %35, 1
  store i32 %36, i32* %6, align 4, !tbaa !5
  br label %37

37:                                               ; preds = %34, %29
  %38 = load i32, i32* %5, align 4, !tbaa !5
  %39 = load i32, i32* %9, align 4, !tbaa !5
  %40 = load i32, i32* %7, align 4, !tbaa !5
  %41 = call i32 @days_in(i32 noundef %39, i32 noundef %40) #3
  %42 = add nsw i32 %38, %41
  %43 = srem i32 %42, 7
  store i32 %43, i32* %5, align 4, !tbaa !5
  br label %44

44:                                               ; preds = %37
  %45 = load i32, i32* %9, align 4, !tbaa !5
  %46 = add nsw i32 %45, 1
  store i32 %46, i32* %9, align 4, !tbaa !5
  br label %24, !llvm.loop !9

47:                                               ; preds = %27
  br label %48

48:                                               ; preds = %47
  %49 = load i32, i32* %7, align 4, !tbaa !5
  %50 = add nsw i32 %49, 1
  store i32 %50, i32* %7, align 4, !tbaa !5
  br label %15, !llvm.loop !12

51:                                               ; preds = %20
  %52 = load i32, i32* %6, align 4, !tbaa !5
  store i32 1, i32* %8, align 4
  %53 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %53) #2
  %54 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %54) #2
  %55 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %55) #2
  %56 = bitcast i32* %3 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %56) #2
  ret i32 %52
}

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #1

; Function Attrs: nounwind uwtable
define internal i32 @days_in(i32 noundef %0, i32 noundef %1) #0 {
  %3 = alloca i32, align 4
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  store i32 %0, i32* %4, align 4, !tbaa !5
  store i32 %1, i32* %5, align 4, !tbaa !5
  %6 = load i32, i32* %4, align 4, !tbaa !5
  %7 = icmp eq i32 %6, 2
  br i1 %7, label %8, label %12

8:                                                ; preds = %2
  %9 = load i32, i32* %5, align 4, !tbaa !5
  %10 = call i32 @is_leap(i32 noundef %9) #3
  %11 = add nsw i32 28, %10
  store i32 %11, i32* %3, align 4
  br label %26

12:                                               ; preds = %2
  %13 = load i32, i32* %4, align 4, !tbaa !5
  %14 = icmp eq i32 %13, 4
  br i1 %14, label %24, label %15

15:                                               ; preds = %12
  %16 = load i32, i32* %4, align 4, !tbaa !5
  %17 = icmp eq i32 %16, 6
  br i1 %17, label %24, label %18

18:                                               ; preds = %15
  %19 = load i32, i32* %4, align 4, !tbaa !5
  %20 = icmp eq i32 %19, 9
  br i1 %20, label %24, label %21

21:                                               ; preds = %18
  %22 = load i32, i32* %4, align 4, !tbaa !5
  %23 = icmp eq i32 %22, 11
  br i1 %23, label %24, label %25

24:                                               ; preds = %21, %18, %15, %12
  store i32 30, i32* %3, align 4
  br label %26

25:                                               ; preds = %21
  store i32 31, i32* %3, align 4
  br label %26

26:                                               ; preds = %25, %24, %8
  %27 = load i32, i32* %3, align 4
  ret i32 %27
}

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.end.p0i8(i64 immarg, i8* nocapture) #1

; Function Attrs: nounwind uwtable
define internal i32 @is_leap(i32 noundef %0) #0 {
  %2 = alloca i32, align 4
  store i32 %0, i32* %2, align 4, !tbaa !5
  %3 = load i32, i32* %2, align 4, !tbaa !5
  %4 = srem i32 %3, 4
  %5 = icmp eq i32 %4, 0
  br i1 %5, label %6, label %16

6:                                                ; preds = %1
  %7 = load i32, i32* %2, align 4, !tbaa !5
  %8 = srem i32 %7, 100
  %9 = icmp ne i32 %8, 0
  br i1 %9, label %14, label %10

10:                                               ; preds = %6
  %11 = load i32, i32* %2, align 4, !tbaa !5
  %12 = srem i32 %11, 400
  %13 = icmp eq i32 %12, 0
  br label %14

14:                                               ; preds = %10, %6
  %15 = phi i1 [ true, %6 ], [ %13, %10 ]
  br label %16

16:                                               ; preds = %14, %1
  %17 = phi i1 [ false, %1 ], [ %15, %14 ]
  %18 = zext i1 %17 to i32
  ret i32 %18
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
