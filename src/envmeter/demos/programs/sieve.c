/* The primes below a limit, by the sieve of Eratosthenes. */
int run(int n) {
    char composite[500];
    int limit = 100 + n % 400, count = 0;
    for (int i = 0; i < limit; i++) composite[i] = 0;
    for (int i = 2; i < limit; i++) {
        if (composite[i]) continue;
        count++;
        for (int j = i * i; j < limit; j += i) composite[j] = 1;
    }
    return count;
}
