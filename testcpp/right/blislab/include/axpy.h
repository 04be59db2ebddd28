#pragma once

void axpy(int n, double factor, const double* x, double* y);
