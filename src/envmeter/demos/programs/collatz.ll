source_filename = "collatz.c"

; Function Attrs: nounwind uwtable
define dso_local i32 @run(i32 noundef %0) #0 {
  %2 = alloca i32, align 4
  %3 = alloca i32, align 4
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  store i32 %0, i32* %2, align 4, !tbaa !5
  %7 = bitcast i32* %3 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %7) #2
  store i32 1, i32* %3, align 4, !tbaa !5
  %8 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %8) #2
  store i32 1, i32* %4, align 4, !tbaa !5
  %9 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %9) #2
  store i32 1, i32* %5, align 4, !tbaa !5
  br label %10

10:                                               ; preds = %30, %1
  %11 = load i32, i32* %5, align 4, !tbaa !5
  %12 = load i32, i32* %2, align 4, !tbaa !5
  %13 = add nsw i32 %12, 10
  %14 = icmp sle i32 %11, %13
  br i1 %14, label %17, label %15

15:                                               ; preds = %10
  %16 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %16) #2
  br label %33

17:                                               ; preds = %10
  %18 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %18) #2
  %19 = load i32, i32* %5, align 4, !tbaa !5
  %20 = sext i32 %19 to i64
  %21 = call i32 @chain(i64 noundef %20) #3
  store i32 %21, i32* %6, align 4, !tbaa !5
  %22 = load i32, i32* %6, align 4, !tbaa !5
  %23 = load i32, i32* %4, align 4, !tbaa !5
  %24 = icmp sgt i32 %22, %23
  br i1 %24, label %25, label %28

25:                                               ; preds = %17
  %26 = load i32, i32* %6, align 4, !tbaa !5
  store i32 %26, i32* %4, align 4, !tbaa !5
  %27 = load i32, i32* %5, align 4, !tbaa !5
  store i32 %27, i32* %3, align 4, !tbaa !5
  br label %28

28:                                               ; preds = %25, %17
  %29 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %29) #2
  br label %30

30:                                               ; preds = %28
  %31 = load i32, i32* %5, align 4, !tbaa !5
  %32 = add nsw i32 %31, 1
  store i32 %32, i32* %5, align 4, !tbaa !5
  br label %10, !llvm.loop !9

33:                                               ; preds = %15
  %34 = load i32, i32* %3, align 4, !tbaa !5
  %35 = mul nsw i32 %34, 1000
  %36 = load i32, i32* %4, align 4, !tbaa !5
  %37 = add nsw i32 %35, %36
  %38 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %38) #2
  %39 = bitcast i32* %3 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %39) #2
  ret i32 %37
}

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #1

; Function Attrs: nounwind uwtable
define internal i32 @chain(i64 noundef %0) #0 {
  %2 = alloca i64, align 8
  %3 = alloca i32, align 4
  store i64 %0, i64* %2, align 8, !tbaa !12
  %4 = bitcast i32* %3 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %4) #2
  store i32 1, i32* %3, align 4, !tbaa !5
  br label %5

5:                                                ; preds = %19, %1
  %6 = load i64, i64* %2, align 8, !tbaa !12
  %7 = icmp ne i64 %6, 1
  br i1 %7, label %8, label %23

8:                                                ; preds = %5
  %9 = load i64, i64* %2, align 8, !tbaa !12
  %10 = srem i64 %9, 2
  %11 = icmp eq i64 %10, 0
  br i1 %11, label %12, label %15

12:                                               ; preds = %8
  %13 = load i64, i64* %2, align 8, !tbaa !12
  %14 = sdiv i64 %13, 2
  br label %19

15:                                               ; preds = %8
  %16 = load i64, i64* %2, align 8, !tbaa !12
  %17 = mul nsw i64 3, %16
  %18 = add nsw i64 %17, 1
  br label %19

19:                                               ; preds = %15, %12
  %20 = phi i64 [ %14, %12 ], [ %18, %15 ]
  store i64 %20, i64* %2, align 8, !tbaa !12
  %21 = load i32, i32* %3, align 4, !tbaa !5
  %22 = add nsw i32 %21, 1
  store i32 %22, i32* %3, align 4, !tbaa !5
  br label %5, !llvm.loop !14

23:                                               ; preds = %5
  %24 = load i32, i32* %3, align 4, !tbaa !5
  %25 = bitcast i32* %3 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %25) #2
  ret i32 %24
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
!12 = !{!13, !13, i64 0}
!13 = !{!"long", !7, i64 0}
!14 = distinct !{!14, !10, !11}
