{ grow }:
{
  built = grow 40;
}
