/* A bitwise CRC-32 of a counting message. */
static unsigned feed(unsigned crc, unsigned char byte) {
    crc ^= byte;
    for (int bit = 0; bit < 8; bit++) {
        if (crc & 1) crc = (crc >> 1) ^ 0xEDB88320u;
        else crc >>= 1;
    }
    return crc;
}

int run(int n) {
    unsigned crc = 0xFFFFFFFFu;
    for (int i = 0; i < n + 5; i++) crc = feed(crc, (unsigned char)(i * 7));
    return (int)(~crc >> 1);
}
