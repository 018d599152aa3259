/* A stack machine that runs a fixed program. */
enum { PUSH, ADD, MULTIPLY, COPY, SWAP, HALT };
static const unsigned char code[] = {COPY, MULTIPLY, PUSH, 3, SWAP, COPY, ADD, ADD, PUSH, 7, MULTIPLY, HALT};

int run(int n) {
    int stack[8], top = 0, at = 0;
    stack[0] = n % 1000;
    for (;;) {
        switch (code[at++]) {
        case PUSH: stack[++top] = code[at++]; break;
        case ADD: top--; stack[top] += stack[top + 1]; break;
        case MULTIPLY: top--; stack[top] *= stack[top + 1]; break;
        case COPY: stack[top + 1] = stack[top]; top++; break;
        case SWAP: { int held = stack[top]; stack[top] = stack[top - 1]; stack[top - 1] = held; break; }
        default: return stack[top];
        }
    }
}
