# Index made-up lines by their words, and sort the index: strings, arrays and hashes.
my %index;
srand 1;
for my $line (1 .. $ARGV[0]) {
  my $text = join ' ', map { 'word' . int rand 50000 } 1 .. 10;
  my $record = { number => $line, text => $text, words => [split ' ', $text] };
  push @{ $index{$_} }, $record for @{ $record->{words} }[0 .. 1];
  %index = () if $line % 100000 == 0 && $line < $ARGV[0];
}
my @sorted = sort keys %index;
print "$sorted[0]\n";
