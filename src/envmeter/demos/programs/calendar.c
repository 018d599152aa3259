/* How many Fridays fall on a 13th, with constants and branches to fold. */
static int is_leap(int year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

static int days_in(int month, int year) {
    if (month == 2) return 28 + is_leap(year);
    if (month == 4 || month == 6 || month == 9 || month == 11) return 30;
    return 31;
}

int run(int n) {
    const int week = 7, friday = 4;
    int first = 0, count = 0; /* 1900 began on a Monday. */
    for (int year = 1900; year <= 1900 + n; year++)
        for (int month = 1; month <= 12; month++) {
            if ((first + 12) % week == friday) count++;
            first = (first + days_in(month, year)) % week;
        }
    return count;
}
