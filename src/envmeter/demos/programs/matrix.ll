source_filename = "matrix.c"

%struct.matrix = type { i32, i32, i32, i32 }

; Function Attrs: nounwind uwtable
define dso_local i32 @run(i32 noundef %0) #0 {
  %2 = alloca i32, align 4
  %3 = alloca %struct.matrix, align 4
  %4 = alloca %struct.matrix, align 4
  store i32 %0, i32* %2, align 4, !tbaa !5
  %5 = bitcast %struct.matrix* %3 to i8*
  call void @llvm.lifetime.start.p0i8(i64 16, i8* %5) #2
  %6 = bitcast %struct.matrix* %4 to i8*
  call void @llvm.lifetime.start.p0i8(i64 16, i8* %6) #2
  %7 = getelementptr inbounds %struct.matrix, %struct.matrix* %3, i32 0, i32 3
  store i32 1, i32* %7, align 4, !tbaa !9
  %8 = getelementptr inbounds %struct.matrix, %struct.matrix* %3, i32 0, i32 0
  store i32 1, i32* %8, align 4, !tbaa !11
  %9 = getelementptr inbounds %struct.matrix, %struct.matrix* %3, i32 0, i32 2
  store i32 0, i32* %9, align 4, !tbaa !12
  %10 = getelementptr inbounds %struct.matrix, %struct.matrix* %3, i32 0, i32 1
  store i32 0, i32* %10, align 4, !tbaa !13
  %11 = getelementptr inbounds %struct.matrix, %struct.matrix* %4, i32 0, i32 2
  store i32 1, i32* %11, align 4, !tbaa !12
  %12 = getelementptr inbounds %struct.matrix, %struct.matrix* %4, i32 0, i32 1
  store i32 1, i32* %12, align 4, !tbaa !13
  %13 = getelementptr inbounds %struct.matrix, %struct.matrix* %4, i32 0, i32 0
  store i32 1, i32* %13, align 4, !tbaa !11
  %14 = getelementptr inbounds %struct.matrix, %struct.matrix* %4, i32 0, i32 3
  store i32 0, i32* %14, align 4, !tbaa !9
  br label %15

15:                                               ; preds = %24, %1
  %16 = load i32, i32* %2, align 4, !tbaa !5
  %17 = icmp sgt i32 %16, 0
  br i1 %17, label %18, label %27

18:                                               ; preds = %15
  %19 = load i32, i32* %2, align 4, !tbaa !5
  %20 = srem i32 %19, 2
  %21 = icmp ne i32 %20, 0
  br i1 %21, label %22, label %23

22:                                               ; preds = %18
  call void @multiply(%struct.matrix* noundef %3, %struct.matrix* noundef %4) #3
  br label %23

23:                                               ; preds = %22, %18
  call void @multiply(%struct.matrix* noundef %4, %struct.matrix* noundef %4) #3
  br label %24

24:                                               ; preds = %23
  %25 = load i32, i32* %2, align 4, !tbaa !5
  %26 = sdiv i32 %25, 2
  store i32 %26, i32* %2, align 4, !tbaa !5
  br label %15, !llvm.loop !14

27:                                               ; preds = %15
  %28 = getelementptr inbounds %struct.matrix, %struct.matrix* %3, i32 0, i32 1
  %29 = load i32, i32* %28, align 4, !tbaa !13
  %30 = urem i32 %29, 1000003
  %31 = bitcast %struct.matrix* %4 to i8*
  call void @llvm.lifetime.end.p0i8(i64 16, i8* %31) #2
  %32 = bitcast %struct.matrix* %3 to i8*
  call void @llvm.lifetime.end.p0i8(i64 16, i8* %32) #2
  ret i32 %30
}

; Function Attrs: argmemonly nofree nosync nounwind willreturn
declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #1

; Function Attrs: nounwind uwtable
define internal void @multiply(%struct.matrix* noundef %0, %struct.matrix* noundef %1) #0 {
  %3 = alloca %struct.matrix*, align 8
  %4 = alloca %struct.matrix*, align 8
  %5 = alloca i32, align 4
  %6 = alloca i32, align 4
  %7 = alloca i32, align 4
  %8 = alloca i32, align 4
  store %struct.matrix* %0, %struct.matrix** %3, align 8, !tbaa !17
  store %struct.matrix* %1, %struct.matrix** %4, align 8, !tbaa !17
  %9 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %9) #2
  %10 = load %struct.matrix*, %struct.matrix** %3, align 8, !tbaa !17
  %11 = getelementptr inbounds %struct.matrix, %struct.matrix* %10, i32 0, i32 0
  %12 = load i32, i32* %11, align 4, !tbaa !11
  %13 = load %struct.matrix*, %struct.matrix** %4, align 8, !tbaa !17
  %14 = getelementptr inbounds %struct.matrix, %struct.matrix* %13, i32 0, i32 0
  %15 = load i32, i32* %14, align 4, !tbaa !11
  %16 = mul i32 %12, %15
  %17 = load %struct.matrix*, %struct.matrix** %3, align 8, !tbaa !17
  %18 = getelementptr inbounds %struct.matrix, %struct.matrix* %17, i32 0, i32 1
  %19 = load i32, i32* %18, align 4, !tbaa !13
  %20 = load %struct.matrix*, %struct.matrix** %4, align 8, !tbaa !17
  %21 = getelementptr inbounds %struct.matrix, %struct.matrix* %20, i32 0, i32 2
  %22 = load i32, i32* %21, align 4, !tbaa !12
  %23 = mul i32 %19, %22
  %24 = add i32 %16, %23
  store i32 %24, i32* %5, align 4, !tbaa !5
  %25 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %25) #2
  %26 = load %struct.matrix*, %struct.matrix** %3, align 8, !tbaa !17
  %27 = getelementptr inbounds %struct.matrix, %struct.matrix* %26, i32 0, i32 0
  %28 = load i32, i32* %27, align 4, !tbaa !11
  %29 = load %struct.matrix*, %struct.matrix** %4, align 8, !tbaa !17
  %30 = getelementptr inbounds %struct.matrix, %struct.matrix* %29, i32 0, i32 1
  %31 = load i32, i32* %30, align 4, !tbaa !13
  %32 = mul i32 %28, %31
  %33 = load %struct.matrix*, %struct.matrix** %3, align 8, !tbaa !17
  %34 = getelementptr inbounds %struct.matrix, %struct.matrix* %33, i32 0, i32 1
  %35 = load i32, i32* %34, align 4, !tbaa !13
  %36 = load %struct.matrix*, %struct.matrix** %4, align 8, !tbaa !17
  %37 = getelementptr inbounds %struct.matrix, %struct.matrix* %36, i32 0, i32 3
  %38 = load i32, i32* %37, align 4, !tbaa !9
  %39 = mul i32 %35, %38
  %40 = add i32 %32, %39
  store i32 %40, i32* %6, align 4, !tbaa !5
  %41 = bitcast i32* %7 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %41) #2
  %42 = load %struct.matrix*, %struct.matrix** %3, align 8, !tbaa !17
  %43 = getelementptr inbounds %struct.matrix, %struct.matrix* %42, i32 0, i32 2
  %44 = load i32, i32* %43, align 4, !tbaa !12
  %45 = load %struct.matrix*, %struct.matrix** %4, align 8, !tbaa !17
  %46 = getelementptr inbounds %struct.matrix, %struct.matrix* %45, i32 0, i32 0
  %47 = load i32, i32* %46, align 4, !tbaa !11
  %48 = mul i32 %44, %47
  %49 = load %struct.matrix*, %struct.matrix** %3, align 8, !tbaa !17
  %50 = getelementptr inbounds %struct.matrix, %struct.matrix* %49, i32 0, i32 3
  %51 = load i32, i32* %50, align 4, !tbaa !9
  %52 = load %struct.matrix*, %struct.matrix** %4, align 8, !tbaa !17
  %53 = getelementptr inbounds %struct.matrix, %struct.matrix* %52, i32 0, i32 2
  %54 = load i32, i32* %53, align 4, !tbaa !12
  %55 = mul i32 %51, %54
  %56 = add i32 %48, %55
  store i32 %56, i32* %7, align 4, !tbaa !5
  %57 = bitcast i32* %8 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %57) #2
  %58 = load %struct.matrix*, %struct.matrix** %3, align 8, !tbaa !17
  %59 = getelementptr inbounds %struct.matrix, %struct.matrix* %58, i32 0, i32 2
  %60 = load i32, i32* %59, align 4, !tbaa !12
  %61 = load %struct.matrix*, %struct.matrix** %4, align 8, !tbaa !17
  %62 = getelementptr inbounds %struct.matrix, %struct.matrix* %61, i32 0, i32 1
  %63 = load i32, i32* %62, align 4, !tbaa !13
  %64 = mul i32 %60, %63
  %65 = load %struct.matrix*, %struct.matrix** %3, align 8, !tbaa !17
  %66 = getelementptr inbounds %struct.matrix, %struct.matrix* %65, i32 0, i32 3
  %67 = load i32, i32* %66, align 4, !tbaa !9
  %68 = load %struct.matrix*, %struct.matrix** %4, align 8, !tbaa !17
  %69 = getelementptr inbounds %struct.matrix, %struct.matrix* %68, i32 0, i32 3
  %70 = load i32, i32* %69, align 4, !tbaa !9
  %71 = mul i32 %67, %70
  %72 = add i32 %64, %71
  store i32 %72, i32* %8, align 4, !tbaa !5
  %73 = load i32, i32* %5, align 4, !tbaa !5
  %74 = load %struct.matrix*, %struct.matrix** %3, align 8, !tbaa !17
  %75 = getelementptr inbounds %struct.matrix, %struct.matrix* %74, i32 0, i32 0
  store i32 %73, i32* %75, align 4, !tbaa !11
  %76 = load i32, i32* %6, align 4, !tbaa !5
  %77 = load %struct.matrix*, %struct.matrix** %3, align 8, !tbaa !17
  %78 = getelementptr inbounds %struct.matrix, %struct.matrix* %77, i32 0, i32 1
  store i32 %76, i32* %78, align 4, !tbaa !13
  %79 = load i32, i32* %7, align 4, !tbaa !5
  %80 = load %struct.matrix*, %struct.matrix** %3, align 8, !tbaa !17
  %81 = getelementptr inbounds %struct.matrix, %struct.matrix* %80, i32 0, i32 2
  store i32 %79, i32* %81, align 4, !tbaa !12
  %82 = load i32, i32* %8, align 4, !tbaa !5
  %83 = load %struct.matrix*, %struct.matrix** %3, align 8, !tbaa !17
  %84 = getelementptr inbounds %struct.matrix, %struct.matrix* %83, i32 0, i32 3
  store i32 %82, i32* %84, align 4, !tbaa !9
  %85 = bitcast i32* %8 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %85) #2
  %86 = bitcast i32* %7 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %86) #2
  %87 = bitcast i32* %6 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %87) #2
  %88 = bitcast i32* %5 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %88) #2
  ret void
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
!9 = !{!10, !6, i64 12}
!10 = !{!"matrix", !6, i64 0, !6, i64 4, !6, i64 8, !6, i64 12}
!11 = !{!10, !6, i64 0}
!12 = !{!10, !6, i64 8}
!13 = !{!10, !6, i64 4}
!14 = distinct !{!14, !15, !16}
!15 = !{!"llvm.loop.mustprogress"}
!16 = !{!"llvm.loop.unroll.disable"}
!17 = !{!18, !18, i64 0}
!18 = !{!"any pointer", !7, i64 0}
