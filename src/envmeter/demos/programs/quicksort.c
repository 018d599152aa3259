/* Sorts a scrambled array recursively, and weighs the result. */
static void swap(int *a, int *b) { int held = *a; *a = *b; *b = held; }

static void sort(int *items, int low, int high) {
    if (low >= high) return;
    int pivot = items[high], split = low;
    for (int i = low; i < high; i++)
        if (items[i] < pivot) swap(&items[i], &items[split++]);
    swap(&items[split], &items[high]);
    sort(items, low, split - 1);
    sort(items, split + 1, high);
}

int run(int n) {
    int items[40], count = 20 + n % 20, total = 0;
    for (int i = 0; i < count; i++) items[i] = (i * 37 + n * 11) % 101;
    sort(items, 0, count - 1);
    for (int i = 0; i < count; i++) total += items[i] * i;
    return total;
}
