source_filename = "components.c"

@joins = internal global i32 0, align 4
@parent = internal global [50 x i32] zeroinitializer, align 16

; Function Attrs: nounwind uwtable
define dso_local i32 @run(i32 noundef %0) #0 {
  %2 = alloca i32, align 4
  %3 = alloca i32, align 4
  %4 = alloca i32, align 4
  store i32 %0, i32* %2, align 4, !tbaa !5
  store i32 0, i32* @joins, align 4, !tbaa !5
  %5 = bitcast i32* %3 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %5) #2
  store i32 0, i32* %3, align 4, !tbaa !5
  br label %6

6:                                                ; preds = %16, %1
  %7 = load i32, i32* %3, align 4, !tbaa !5
  %8 = icmp slt i32 %7, 50
  br i1 %8, label %11, label %9

9:                                                ; preds = %6
  %10 = bitcast i32* %3 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %10) #2
  br label %19

11:                                               ; preds = %6
  %12 = load i32, i32* %3, align 4, !tbaa !5
  %13 = load i32, i32* %3, align 4, !tbaa !5
  %14 = sext i32 %13 to i64
  %15 = getelementptr inbounds [50 x i32], [50 x i32]* @parent, i64 0, i64 %14
  store i32 %12, i32* %15, align 4, !tbaa !5
  br label %16

16:                                               ; preds = %11
  %17 = load i32, i32* %3, align 4, !tbaa !5
  %18 = add nsw i32 %17, 1
  store i32 %18, i32* %3, align 4, !tbaa !5
  br label %6, !llvm.loop !9

19:                                               ; preds = %9
  %20 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %20) #2
  store i32 0, i32* %4, align 4, !tbaa !5
  br label %21

21:                                               ; preds = %39, %19
  %22 = load i32, i32* %4, align 4, !tbaa !5
  %23 = load i32, i32* %2, align 4, !tbaa !5
  %24 = srem i32 %23, 30
  %25 = add nsw i32 10, %24
  %26 = icmp slt i32 %22, %25
  br i1 %26, label %29, label %27

27:                                               ; preds = %21
  %28 = bitcast i32* %4 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %28) #2
  br label %42

29:                                               ; preds = %21
  %30 = load i32, i32* %4, align 4, !tbaa !5
  %31 = mul nsw i32 %30, 7
  %32 = srem i32 %31, 50
  %33 = load i32, i32* %4, align 4, !tbaa !5
  %34 = load i32, i32* %4, align 4, !tbaa !5
  %35 = mul nsw i32 %33, %34
  %36 = load i32, i32* %2, align 4, !tbaa !5
  %37 = add nsw i32 %35, %36
  %38 = srem i32 %37, 50
  call void @join(i32 noundef %32, i32 noundef %38) #3
  br label %39

39:                                               ; preds = %29
  %40 = load i32, i32* %4, align 4, !tbaa !5
  %41 = add nsw i32 %40, 1
  store i32 %41, i32* %4, align 4, !tbaa !5
  br label %21, !llvm.loop !12

42:                                               ; preds = %27
  %43 = load i32, i32* @joins, align 4, !tbaa !5
  %44 = sub nsw i32 50, %43
  ret i32 %44
}

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #1

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.end.p0i8(i64 immarg, i8* nocapture) #1

; Function Attrs: nounwind uwtable
define internal void @join(i32 noundef %0, i32 noundef %1) #0 {
  %3 = alloca i32, align 4
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  store i32 %0, i32* %3, align 4, !tbaa !5
  store i32 %1, i32* %4, align 4, !tbaa !5
  %7 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %7) #2
  %8 = load i32, i32* %3, align 4, !tbaa !5
  %9 = call i32 @find(i32 noundef %8) #3
  store i32 %9, i32* %5, align 4, !tbaa !5
  %10 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %10) #2
  %11 = load i32, i32* %4, align 4, !tbaa !5
  %12 = call i32 @find(i32 noundef %11) #3
  store i32 %12, i32* %6, align 4, !tbaa !5
  %13 = load i32, i32* %5, align 4, !tbaa !5
  %14 = load i32, i32* %6, align 4, !tbaa !5
  %15 = icmp ne i32 %13, %14
  br i1 %15, label %16, label %23

16:                                               ; preds = %2
  %17 = load i32, i32* %6, align 4, !tbaa !5
  %18 = load i32, i32* %5, align 4, !tbaa !5
  %19 = sext i32 %18 to i64
  %20 = getelementptr inbounds [50 x i32], [50 x i32]* @parent, i64 0, i64 %19
  store i32 %17, i32* %20, align 4, !tbaa !5
  %21 = load i32, i32* @joins, align 4, !tbaa !5
  %22 = add nsw i32 %21, 1
  store i32 %22, i32* @joins, align 4, !tbaa !5
  br label %23

23:                                               ; preds = %16, %2
  %24 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %24) #2
  %25 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %25) #2
  ret void
}

; Function Attrs: nounwind uwtable
define internal i32 @find(i32 noundef %0) #0 {
  %2 = alloca i32, align 4
  store i32 %0, i32* %2, align 4, !tbaa !5
  %3 = load i32, i32* %2, align 4, !tbaa !5
  %4 = sext i32 %3 to i64
  %5 = getelementptr inbounds [50 x i32], [50 x i32]* @parent, i64 0, i64 %4
  %6 = load i32, i32* %5, align 4, !tbaa !5
  %7 = load i32, i32* %2, align 4, !tbaa !5
  %8 = icmp eq i32 %6, %7
  br i1 %8, label %9, label %11

9:                                                ; preds = %1
  %10 = load i32, i32* %2, align 4, !tbaa !5
  br label %20

11:                                               ; preds = %1
  %12 = load i32, i32* %2, align 4, !tbaa !5
  %13 = sext i32 %12 to i64
  %14 = getelementptr inbounds [50 x i32], [50 x i32]* @parent, i64 0, i64 %13
  %15 = load i32, i32* %14, align 4, !tbaa !5
  %16 = call i32 @find(i32 noundef %15) #3
  %17 = load i32, i32* %2, align 4, !tbaa !5
  %18 = sext i32 %17 to i64
  %19 = getelementptr inbounds [50 x i32], [50 x i32]* @parent, i64 0, i64 %18
  store i32 %16, i32* %19, align 4, !tbaa !5
  br label %20

20:                                               ; preds = %11, %9
  %21 = phi i32 [ %10, %9 ], [ %16, %11 ]
  ret i32 %21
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
