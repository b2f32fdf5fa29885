#include "elsewhere.h"

Elsewhere::Elsewhere(int count) : count(count), total(0) {}
Elsewhere::~Elsewhere() {}
