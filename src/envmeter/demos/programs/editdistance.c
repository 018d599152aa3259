/* The Levenshtein distance between two words, one of them shortened. */
static int least(int a, int b) { return a < b ? a : b; }

int run(int n) {
    const char *from = &"reinforcement"[n % 5], *to = "environment";
    int row[16], length = 0;
    for (row[0] = 0; to[length]; length++) row[length + 1] = length + 1;
    for (int i = 0; from[i]; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int above = row[j];
            row[j] = least(least(above, row[j - 1]) + 1, diagonal + (from[i] != to[j - 1]));
            diagonal = above;
        }
    }
    return row[length];
}
