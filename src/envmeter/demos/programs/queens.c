/* Counts the solutions of the queens puzzle, by backtracking over bit masks. */
static int place(int all, int columns, int left, int right) {
    if (columns == all) return 1;
    int found = 0, open = all & ~(columns | left | right);
    while (open) {
        int bit = open & -open;
        open -= bit;
        found += place(all, columns | bit, (left | bit) << 1, (right | bit) >> 1);
    }
    return found;
}

int run(int n) { return place((1 << (4 + n % 5)) - 1, 0, 0, 0); }
