/* Connected components by union-find, with its state in globals. */
static int parent[50], joins;

static int find(int node) { return parent[node] == node ? node : (parent[node] = find(parent[node])); }

static void join(int a, int b) {
    int one = find(a), other = find(b);
    if (one != other) { parent[one] = other; joins++; }
}

int run(int n) {
    joins = 0;
    for (int i = 0; i < 50; i++) parent[i] = i;
    for (int i = 0; i < 10 + n % 30; i++) join(i * 7 % 50, (i * i + n) % 50);
    return 50 - joins;
}
