/* The start with the longest Collatz chain. */
static int chain(long value) {
    int length = 1;
    while (value != 1) {
        value = value % 2 == 0 ? value / 2 : 3 * value + 1;
        length++;
    }
    return length;
}

int run(int n) {
    int best = 1, longest = 1;
    for (int start = 1; start <= n + 10; start++) {
        int length = chain(start);
        if (length > longest) { longest = length; best = start; }
    }
    return best * 1000 + longest;
}
