# The IR is committed, so that the demo needs no compiler. Run make here after changing a program.
# Plain -O0 would mark every function optnone, and no pass would touch it.
all: $(patsubst %.c,%.ll,$(wildcard *.c))

%.ll: %.c
	clang -S -emit-llvm -O1 -Xclang -disable-llvm-passes -fno-builtin -o - $< \
	| sed -E '/^(target |!llvm\.ident|; ModuleID)/d; /clang version/d; s/ "(target|tune)-[a-z]+"="[^"]*"//g' > $@
