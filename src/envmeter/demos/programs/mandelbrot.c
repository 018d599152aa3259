/* The area of the Mandelbrot set, on a coarse grid. */
static int escapes(double x, double y, int patience) {
    double real = 0, imaginary = 0;
    for (int i = 0; i < patience; i++) {
        double next = real * real - imaginary * imaginary + x;
        imaginary = 2 * real * imaginary + y;
        real = next;
        if (real * real + imaginary * imaginary > 4) return 1;
    }
    return 0;
}

int run(int n) {
    int inside = 0;
    for (int row = -8; row <= 8; row++)
        for (int column = -16; column <= 4; column++)
            inside += !escapes(column / 8.0, row / 8.0, 5 + n % 10);
    return inside;
}
