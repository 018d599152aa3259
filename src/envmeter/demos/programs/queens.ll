source_filename = "queens.c"

; Function Attrs: nounwind uwtable
define dso_local i32 @run(i32 noundef %0) #0 {
  %2 = alloca i32, align 4
  store i32 %0, i32* %2, align 4, !tbaa !5
  %3 = load i32, i32* %2, align 4, !tbaa !5
  %4 = srem i32 %3, 5
  %5 = add nsw i32 4, %4
  %6 = shl i32 1, %5
  %7 = sub nsw i32 %6, 1
  %8 = call i32 @place(i32 noundef %7, i32 noundef 0, i32 noundef 0, i32 noundef 0) #2
  ret i32 %8
}

; Function Attrs: nounwind uwtable
define internal i32 @place(i32 noundef %0, i32 noundef %1, i32 noundef %2, i32 noundef %3) #0 {
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  %7 = alloca i32, align 4
  %8 = alloca i32, align 4
  %9 = alloca i32, align 4
  %10 = alloca i32, align 4
  %11 = alloca i32, align 4
  %12 = alloca i32, align 4
  store i32 %0, i32* %6, align 4, !tbaa !5
  store i32 %1, i32* %7, align 4, !tbaa !5
  store i32 %2, i32* %8, align 4, !tbaa !5
  store i32 %3, i32* %9, align 4, !tbaa !5
  %13 = load i32, i32* %7, align 4, !tbaa !5
  %14 = load i32, i32* %6, align 4, !tbaa !5
  %15 = icmp eq i32 %13, %14
  br i1 %15, label %16, label %17

16:                                               ; preds = %4
  store i32 1, i32* %5, align 4
  br label %60

17:                                               ; preds = %4
  %18 = bitcast i32* %10 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %18) #3
  store i32 0, i32* %10, align 4, !tbaa !5
  %19 = bitcast i32* %11 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %19) #3
  %20 = load i32, i32* %6, align 4, !tbaa !5
  %21 = load i32, i32* %7, align 4, !tbaa !5
  %22 = load i32, i32* %8, align 4, !tbaa !5
  %23 = or i32 %21, %22
  %24 = load i32, i32* %9, align 4, !tbaa !5
  %25 = or i32 %23, %24
  %26 = xor i32 %25, -1
  %27 = and i32 %20, %26
  store i32 %27, i32* %11, align 4, !tbaa !5
  br label %28

28:                                               ; preds = %31, %17
  %29 = load i32, i32* %11, align 4, !tbaa !5
  %30 = icmp ne i32 %29, 0
  br i1 %30, label %31, label %56

31:                                               ; preds = %28
  %32 = bitcast i32* %12 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %32) #3
  %33 = load i32, i32* %11, align 4, !tbaa !5
  %34 = load i32, i32* %11, align 4, !tbaa !5
  %35 = sub nsw i32 0, %34
  %36 = and i32 %33, %35
  store i32 %36, i32* %12, align 4, !tbaa !5
  %37 = load i32, i32* %12, align 4, !tbaa !5
  %38 = load i32, i32* %11, align 4, !tbaa !5
  %39 = sub nsw i32 %38, %37
  store i32 %39, i32* %11, align 4, !tbaa !5
  %40 = load i32, i32* %6, align 4, !tbaa !5
  %41 = load i32, i32* %7, align 4, !tbaa !5
  %42 = load i32, i32* %12, align 4, !tbaa !5
  %43 = or i32 %41, %42
  %44 = load i32, i32* %8, align 4, !tbaa !5
  %45 = load i32, i32* %12, align 4, !tbaa !5
  %46 = or i32 %44, %45
  %47 = shl i32 %46, 1
  %48 = load i32, i32* %9, align 4, !tbaa !5
  %49 = load i32, i32* %12, align 4, !tbaa !5
  %50 = or i32 %48, %49
  %51 = ashr i32 %50, 1
  %52 = call i32 @place(i32 noundef %40, i32 noundef %43, i32 noundef %47, i32 noundef %51) #2
  %53 = load i32, i32* %10, align 4, !tbaa !5
  %54 = add nsw i32 %53, %52
  store i32 %54, i32* %10, align 4, !tbaa !5
  %55 = bitcast i32* %12 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %55) #3
  br label %28, !llvm.loop !9

56:                                               ; preds = %28
  %57 = load i32, i32* %10, align 4, !tbaa !5
  store i32 %57, i32* %5, align 4
  %58 = bitcast i32* %11 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %58) #3
  %59 = bitcast i32* %10 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %59) #3
  br label %60

60:                                               ; preds = %56, %16
  %61 = load i32, i32* %5, align 4
  ret i32 %61
}

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #1

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.end.p0i8(i64 immarg, i8* nocapture) #1

attributes #0 = { nounwind uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-builtins" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #1 = { argmemonly nofree nosync nounwind willreturn }
attributes #2 = { nobuiltin "no-builtins" }
attributes #3 = { nounwind }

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
