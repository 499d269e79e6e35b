// flags: --cc gcc -- -fsingle-precision-constant

int main(void) {
    return 10 / (16777217.0 != 16777216.0); // expect: violated div-zero
}
