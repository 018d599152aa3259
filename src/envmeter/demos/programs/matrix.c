/* A Fibonacci number, by powers of a matrix that is held in a struct. */
struct matrix { unsigned a, b, c, d; };

static void multiply(struct matrix *left, const struct matrix *right) {
    unsigned a = left->a * right->a + left->b * right->c, b = left->a * right->b + left->b * right->d;
    unsigned c = left->c * right->a + left->d * right->c, d = left->c * right->b + left->d * right->d;
    left->a = a; left->b = b; left->c = c; left->d = d;
}

int run(int n) {
    struct matrix result, base;
    result.a = result.d = 1; result.b = result.c = 0;
    base.a = base.b = base.c = 1; base.d = 0;
    for (; n > 0; n /= 2) {
        if (n % 2) multiply(&result, &base);
        multiply(&base, &base);
    }
    return (int)(result.b % 1000003u);
}
