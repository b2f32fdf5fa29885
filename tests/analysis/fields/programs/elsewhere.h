// With -g, only the unit that has this class's first virtual function describes it.
struct Elsewhere {
  explicit Elsewhere(int count);
  virtual ~Elsewhere();
  int count;
  long total;
};
