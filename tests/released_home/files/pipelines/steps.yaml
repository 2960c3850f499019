description: Three steps
stages:
  - {name: first, calls: [{shell: echo FIRST-OUTPUT}]}
  - {name: second, calls: [{shell: echo ran >> stage.txt}], inputs: first}
  - {name: third, role: You sum up., inputs: [first, second]}
