# Makes this package a DSH bundle: dsh plugin --profile web add <package>
- insert:
    - id: router-trio-bundle
      name: router-trio/register
