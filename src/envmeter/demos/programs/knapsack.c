/* The 0/1 knapsack, by dynamic programming. */
static const int weights[] = {3, 4, 7, 8, 9, 12, 5}, values[] = {4, 5, 10, 11, 13, 17, 6};

int run(int n) {
    int best[64], room = 10 + n % 50;
    for (int i = 0; i <= room; i++) best[i] = 0;
    for (int item = 0; item < 7; item++)
        for (int left = room; left >= weights[item]; left--) {
            int taken = best[left - weights[item]] + values[item];
            if (taken > best[left]) best[left] = taken;
        }
    return best[room];
}
