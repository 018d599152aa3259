# Makes a repository of rover.py, with the tag v1.0 and eight later commits. The fifth slows it.
git init -q -b main
git add rover.py
git commit -qm "Add the rover"
git tag v1.0
for number in 1 2 3 4 5 6 7 8; do
  if [ $number = 5 ]; then
    sed -i 's/abs(self.goal - self.position)/float(np.linalg.norm([self.goal - self.position]))/' rover.py
    git commit -qam "Use NumPy's norm"
  else
    echo "# Note $number." >> rover.py
    git commit -qam "Add note $number"
  fi
done
